//! The built-in functions that only compute: they change nothing, wait for nothing, and read no file,
//! address, setting or table. Any other is refused, so a function missing here costs only a refusal.

use sqlparser::ast::Ident;
use throughline_core::text::among;

use crate::Dialect;

const EVERYWHERE: &str = "count sum avg min max row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value \
    last_value nth_value coalesce nullif abs round ceil ceiling floor sign mod pow power sqrt exp ln log log10 pi sin cos tan asin \
    acos atan atan2 degrees radians length octet_length lower upper substr substring trim ltrim rtrim replace concat concat_ws \
    format date time json_array json_object current_date current_time current_timestamp";

const SQLITE: &str = "total group_concat string_agg median percentile percentile_cont percentile_disc ifnull iif if typeof likely \
    unlikely likelihood instr printf quote char unicode unistr hex unhex glob like soundex random randomblob zeroblob trunc log2 \
    sinh cosh tanh asinh acosh atanh datetime julianday unixepoch strftime timediff sqlite_version \
    json jsonb jsonb_array jsonb_object json_array_length json_error_position json_extract jsonb_extract json_insert json_patch \
    json_pretty json_quote json_remove json_replace json_set json_type json_valid json_group_array json_group_object jsonb_group_array \
    jsonb_group_object json_each json_tree jsonb_each jsonb_tree bm25 highlight snippet offsets";

const SERVERS: &str = "stddev stddev_pop stddev_samp variance var_pop var_samp bit_and bit_or bit_xor percentile_cont \
    percentile_disc any_value grouping greatest least cot ascii chr bit_length char_length character_length left right lpad rpad \
    repeat reverse position md5 regexp_replace regexp_like regexp_instr regexp_substr to_char now localtime localtimestamp timestamp \
    version current_user current_role session_user user row all any some exists json_arrayagg json_objectagg json_value \
    json_query json_exists";

const POSTGRES: &str = "array array_agg string_agg bool_and bool_or every mode corr covar_pop covar_samp regr_slope regr_intercept \
    regr_r2 regr_count regr_avgx regr_avgy regr_sxx regr_sxy regr_syy range_agg num_nulls num_nonnulls cube rollup \
    cbrt div gcd lcm factorial scale min_scale trim_scale trunc width_bucket random sinh cosh tanh sind cosd tand \
    btrim initcap strpos split_part starts_with translate overlay quote_ident quote_literal quote_nullable encode decode to_hex \
    sha224 sha256 sha384 sha512 convert_from convert_to normalize unistr get_byte get_bit bit_count regexp_count regexp_match \
    like_escape similar_to_escape regexp_split_to_array string_to_array to_number to_date to_timestamp \
    age date_part date_trunc date_bin date_add date_subtract isfinite justify_days justify_hours justify_interval make_date \
    make_time make_interval make_timestamp make_timestamptz timezone clock_timestamp statement_timestamp transaction_timestamp \
    array_append array_cat array_dims array_fill array_length array_lower array_upper array_ndims array_position array_positions \
    array_prepend array_remove array_replace array_to_string array_reverse array_sort trim_array cardinality \
    to_json to_jsonb row_to_json array_to_json json json_agg jsonb_agg json_object_agg jsonb_object_agg json_build_array \
    jsonb_build_array json_build_object jsonb_build_object jsonb_object json_array_length jsonb_array_length json_extract_path \
    jsonb_extract_path json_extract_path_text jsonb_extract_path_text json_typeof jsonb_typeof json_strip_nulls jsonb_strip_nulls \
    jsonb_set jsonb_insert jsonb_pretty jsonb_exists jsonb_path_exists jsonb_path_match jsonb_path_query_array \
    jsonb_path_query_first json_to_record jsonb_to_record json_populate_record jsonb_populate_record \
    int4range int8range numrange daterange tsrange tstzrange isempty lower_inc upper_inc lower_inf upper_inf range_merge \
    to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank ts_rank_cd ts_headline setweight \
    host family masklen network broadcast abbrev point box circle area center enum_range enum_first enum_last \
    gen_random_uuid uuidv4 uuidv7 uuid_extract_timestamp uuid_extract_version xpath xpath_exists xmlagg \
    text name int2 int4 int8 float4 float8 numeric bool timestamptz \
    current_database current_catalog current_schema current_schemas pg_typeof format_type to_regclass pg_get_userbyid \
    pg_column_size pg_size_pretty pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_database_size \
    has_table_privilege has_column_privilege has_schema_privilege pg_table_is_visible pg_is_in_recovery";

/// PostgreSQL's, which multiply a result's rows even in a select list.
const ROW_MAKERS: &str = "unnest generate_series generate_subscripts regexp_matches regexp_split_to_table string_to_table json_each \
    jsonb_each json_each_text jsonb_each_text json_array_elements jsonb_array_elements json_array_elements_text \
    jsonb_array_elements_text json_object_keys jsonb_object_keys json_to_recordset jsonb_to_recordset json_populate_recordset \
    jsonb_populate_recordset jsonb_path_query";

const MYSQL: &str = "group_concat rollup_group_item rollup_sum_switcher std median if ifnull isnull nvl nvl2 interval truncate rand log2 conv crc32 bin oct bit_count \
    char ord elt field find_in_set export_set make_set insert instr locate lcase ucase mid quote soundex space strcmp substring_index \
    hex unhex to_base64 from_base64 sha sha1 sha2 charset collation coercibility \
    adddate addtime subdate subtime date_add date_sub datediff timediff timestampadd timestampdiff convert_tz curdate curtime sysdate \
    utc_date utc_time utc_timestamp date_format time_format get_format str_to_date from_days to_days to_seconds from_unixtime \
    unix_timestamp makedate maketime last_day period_add period_diff sec_to_time time_to_sec year quarter month monthname week weekday \
    weekofyear yearweek day dayname dayofmonth dayofweek dayofyear hour minute second microsecond \
    json_extract json_unquote json_quote json_contains json_contains_path json_overlaps json_keys json_search json_length json_depth \
    json_type json_valid json_set json_insert json_replace json_remove json_array_append json_array_insert json_merge_patch \
    json_merge_preserve json_pretty json_compact json_detailed json_storage_size extractvalue \
    inet_aton inet_ntoa inet6_aton inet6_ntoa is_ipv4 is_ipv6 uuid is_uuid uuid_to_bin bin_to_uuid \
    point st_x st_y st_astext st_asgeojson st_geomfromtext st_srid st_distance st_distance_sphere st_contains st_within st_intersects \
    database schema";

pub(super) fn is_harmless(name: &str, dialect: Dialect) -> bool {
    let own: &[&str] = match dialect {
        Dialect::Sqlite => &[SQLITE],
        // A quoted name in another case is another function.
        Dialect::Postgres if name.contains(char::is_uppercase) => return false,
        Dialect::Postgres => &[SERVERS, POSTGRES, ROW_MAKERS],
        Dialect::Mysql => &[SERVERS, MYSQL],
    };
    own.iter().chain(&[EVERYWHERE]).any(|list| among(name, list))
}

pub(super) fn returns_rows(name: &str) -> bool {
    among(name, ROW_MAKERS)
}

/// Values that the parser takes for columns.
pub(super) fn is_bare_value(word: &str, dialect: Dialect) -> bool {
    match dialect {
        Dialect::Sqlite => false,
        Dialect::Postgres => among(word, "current_role current_schema"),
        Dialect::Mysql => among(
            word,
            "current_user current_role utc_date utc_time utc_timestamp version version_comment time_zone system_time_zone \
             character_set_database collation_database lower_case_table_names transaction_isolation tx_isolation",
        ),
    }
}

/// True for the DAY of `timestampdiff(DAY, a, b)`.
pub(super) fn takes_keyword(function: &str, first: &Ident) -> bool {
    among(function, "timestampadd timestampdiff get_format")
        && first.quote_style.is_none()
        && among(
            &first.value,
            "microsecond second minute hour day week month quarter year date time datetime timestamp",
        )
}

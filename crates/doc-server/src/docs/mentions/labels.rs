//! The names under which documents give an endpoint's parts, as a column's header or as "Method: POST".

use std::sync::LazyLock;

use regex::Regex;

use super::logins::{self, Question};
use crate::docs::pattern;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Path,
    Method,
    Summary,
    Login(Question),
}

pub fn named(text: &str) -> Option<Label> {
    static NAMES: LazyLock<[(Regex, Label); 3]> = LazyLock::new(|| {
        [
            (
                r"(?:(?:request|api|http) )?(?:url|uri|path|endpoint|route)|(?:请求|接口|访问|api)? ?(?:url|uri|地址|路径|路由)(?:地址)?|接口|端点",
                Label::Path,
            ),
            (r"(?:(?:request|http) )?(?:methods?|verbs?)|(?:http)? ?(?:请求|提交|调用)?(?:方式|方法)|请求类型", Label::Method),
            (r"description|summary|purpose|(?:接口|功能|简要)?(?:描述|说明|功能)|接口名称?|用途", Label::Summary),
        ]
        .map(|(words, label)| (pattern(&format!("(?i)^(?:{words})$")), label))
    });
    let text = text.trim_matches([' ', '*', '_', '【', '】']);
    NAMES
        .iter()
        .find(|(words, _)| words.is_match(text))
        .map(|(_, label)| *label)
        .or_else(|| logins::question(text).map(Label::Login))
}

/// The label that a line opens with, and its value, which is empty where it stands on the next line.
pub fn leading(line: &str) -> Option<(Label, &str)> {
    let (name, value) = line.split_once([':', '：', '】']).unwrap_or((line, ""));
    Some((named(name)?, value.trim_start_matches([':', '：']).trim()))
}

language: python

sinks:
  - {flaw: sql-injection, call: execute executemany executescript exec_driver_sql execute_sql execute_query fetchrow fetchval fetch_all fetch_one read_sql read_sql_query, unless: [{argument: receiver, is: "graphene|graphql|strawberry|redis|selenium|googleapi"}], argument: 0 sql query, reading: text}
  - {flaw: sql-injection, call: fetch query, when: [{argument: 0, is: "(?is)^[…\\s(]*(select|insert|update|delete|with)\\s"}], argument: 0}
  - {flaw: sql-injection, of: "sqlalchemy sqlalchemy.* sqlmodel SQLAlchemy <db> <sa>", call: text literal_column, argument: 0}
  - {flaw: sql-injection, call: raw RawSQL, argument: 0}
  - {flaw: sql-injection, call: extra, argument: select where tables order_by, reading: members}

  - {flaw: nosql-injection, call: find find_one count_documents, argument: 0.$where, when: [{argument: 0.$where, is: "^[^<]"}]}
  - {flaw: nosql-operator-injection, call: find find_one find_one_and_* update_one update_many delete_one delete_many count_documents, when: [{argument: 0, is: "^<object>$"}], argument: 0, reading: members}

  - {flaw: command-injection, of: os subprocess commands asyncio, call: system popen getoutput getstatusoutput create_subprocess_shell, argument: 0}
  - {flaw: command-injection, of: subprocess, call: run call check_call check_output Popen, when: [{argument: shell, is: "^true$"}], argument: 0 args}
  - {flaw: command-injection, of: subprocess, call: run call check_call check_output Popen, argument: 0 args, reading: command_line}
  - {flaw: command-injection, call: exec_command, argument: 0}

  - {flaw: code-injection, of: builtins, call: eval exec execfile, argument: 0}
  - {flaw: code-injection, of: ImageMath pandas numexpr, call: eval evaluate, argument: 0}
  - {flaw: template-injection, call: render_template_string from_string, argument: 0}
  - {flaw: template-injection, of: jinja2 mako.template django.template tornado.template, call: Template, argument: 0}

  - {flaw: ldap-injection, of: ldap3.* ldap.*, call: search, argument: 0 1 search_filter}
  - {flaw: ldap-injection, call: search_s search_ext_s search_st, argument: 0 2}
  - {flaw: xpath-injection, call: xpath XPath ETXPath, argument: 0}
  - {flaw: xpath-injection, of: elementpath, call: select iter_select, argument: 1}
  - {flaw: xpath-injection, of: etree.* ElementTree.*, call: find findall findtext iterfind, argument: 0}

  - {flaw: path-traversal, of: builtins codecs io os gzip tarfile aiofiles, call: open file, argument: 0 file}
  # These take an upload's stream too, so only what is built as a path counts.
  - {flaw: path-traversal, of: Image cv2 zipfile pandas, call: open imread ZipFile read_csv read_excel, when: [{argument: 0, is: "path\\.\\w+$|Path|/"}], argument: 0}
  - {flaw: path-traversal, call: save, when: [{argument: 0, is: "path\\.\\w+$|Path|/"}, {argument: 1, is: "^<absent>$"}], argument: 0}
  - {flaw: path-traversal, of: os shutil, call: remove unlink rmdir rmtree listdir scandir walk chmod, argument: 0}
  - {flaw: path-traversal, of: os shutil, call: rename replace copy copy2 copyfile copytree move, argument: 0 1}
  - {flaw: path-traversal, of: os os.path, call: exists isfile isdir stat getsize mkdir makedirs, argument: 0, minor: true}
  - {flaw: path-traversal, call: read_text read_bytes write_text write_bytes, argument: receiver}
  - {flaw: path-traversal, of: Path, call: open unlink iterdir rmdir, argument: receiver}
  - {flaw: path-traversal, of: Path, call: exists is_file is_dir, argument: receiver, minor: true}
  - {flaw: path-traversal, call: send_file FileResponse, argument: 0, reading: text}
  - {flaw: path-traversal, call: send_from_directory, argument: 0 directory}
  - {flaw: path-traversal, call: save, unless: [{argument: 0, is: "^<object>$"}], argument: 0, reading: text, of: "<file> <f> <upload> <uploaded_file> <image> *file>"}

  - {flaw: xss, call: make_response HttpResponse HttpResponseBadRequest HttpResponseNotFound HTMLResponse, when: [{argument: content_type mimetype, is: "html|<absent>"}], argument: 0 0.0 content, reading: text, is_response: true}
  - {flaw: xss, of: flask werkzeug.*, call: Response, when: [{argument: content_type mimetype, is: "html|<absent>"}], argument: 0, reading: text, is_response: true}
  - {flaw: xss, call: Markup mark_safe SafeString, argument: 0}
  - {flaw: xss, of: RequestHandler, call: write finish, argument: 0, reading: text}
  - {flaw: open-redirect, call: redirect HttpResponseRedirect HttpResponsePermanentRedirect RedirectResponse HTTPFound HTTPSeeOther, argument: 0 url location, reading: text}
  - {flaw: trust-boundary, of: flask.session Request.session session, call: "[]=", argument: 0 1}

  - {flaw: ssrf, of: requests requests.Session requests.session httpx httpx.Client httpx.AsyncClient ClientSession, call: get post put patch delete head options, argument: 0 url}
  - {flaw: ssrf, of: requests requests.Session httpx.* ClientSession PoolManager, call: request, argument: 1 url}
  - {flaw: ssrf, call: urlopen urlretrieve, argument: 0}
  - {flaw: ssrf, of: YoutubeDL feedparser pdfkit, call: extract_info download parse from_url, argument: 0}

  - {flaw: unsafe-deserialisation, of: pickle cPickle _pickle dill marshal jsonpickle joblib shelve, call: load loads decode Unpickler, argument: 0}
  - {flaw: unsafe-deserialisation, of: yaml, call: load load_all unsafe_load full_load, unless: [{argument: 1 Loader, is: "Safe|BaseLoader"}], argument: 0}
  - {flaw: xxe, of: xml.* lxml.* etree, call: parse parseString fromstring XML, argument: 0, only_if_armed: true}

summaries:
  - {call: setFeature, when: [{argument: 0, is: "feature_external_ges|external-general-entities"}, {argument: 1, is: "^(true|1)$"}], arms: xxe}
  - {call: XMLParser, when: [{argument: resolve_entities load_dtd, is: "^true$"}], unless: [{argument: resolve_entities, is: "^false$"}], arms: xxe}

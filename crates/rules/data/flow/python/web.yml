# Flask, Django with DRF, FastAPI, aiohttp and Tornado, and what databases give back.
language: python

parameters:
  - {named: request req, is: carrier, gives: Request}
  - {typed: Request HttpRequest WSGIRequest WebSocket, is: carrier, gives: Request}
  - {annotated: Depends Security, is: unknown}
  - {handler_of: FastAPI, typed: Response BackgroundTasks Session AsyncSession, is: trusted}
  - {handler_of: FastAPI, harmless_for: nosql-operator-injection}
  - {handler_of: Django, named: kwargs, harmless_for: nosql-operator-injection}
  - {handler_of: Flask Django, named: args kwargs current_user user format, is: unknown}
  - {handler_of: Flask Django, harmless_for: nosql-operator-injection}
  - {in_function_named: resolve_* mutate*, after: info, harmless_for: nosql-operator-injection}
  - {annotated: Query Body Form Header Cookie, harmless_for: nosql-operator-injection}

sources:
  - {of: Request request, member: json data, unless: [{argument: receiver, is: urllib}]}
  - of: Request request
    member: args form values files cookies headers query_string view_args GET POST FILES COOKIES META body query_params path_params query match_info rel_url stream referrer user_agent
    harmless_for: nosql-operator-injection
  - {of: Request request, member: url full_path, harmless_for: nosql-operator-injection open-redirect ssrf}
  - {of: Request request, call: get_json json}
  - {of: Request request, call: get_data body form post text read multipart receive_text, harmless_for: nosql-operator-injection}
  - {of: "<self> *View *ViewSet RequestHandler", member: request, is: carrier, gives: Request}
  - {of: "*View *ViewSet", member: kwargs, harmless_for: nosql-operator-injection}
  - {call: get_argument get_arguments get_query_argument get_body_argument, harmless_for: nosql-operator-injection}
  # Whoever signed a token chose its claims.
  - {of: jwt, call: decode, unless: [{argument: verify options.verify_signature, is: "^false$"}], is: unknown}
  - {of: RequestParser, call: parse_args}
  - {call: fetchone fetchall fetchmany fetchrow fetchval find_one get_object_or_404 get_or_404 first_or_404 scalars scalar, is: stored}
  - {call: save, when: [{argument: 0, is: "^<absent>$"}], is: stored}
  - {of: "Manager QuerySet Query objects query <objects> <query>", call: get filter filter_by exclude all first last create get_or_create, is: stored}

summaries:
  - {member: cleaned_data validated_data, does: validated}
  - {call: render_template, does: render}
  - {of: django.shortcuts builtins, call: render, does: render, pattern: 1 template_name, from: 2 context}
  - {call: render_to_string render_to_response, does: render, from: 1 context}
  - {call: TemplateResponse, does: render, pattern: 0 name, from: 1 context}
  - {call: jsonify JsonResponse JSONResponse redirect send_file send_from_directory, does: nothing}
  - {of: "flask flask_restful flask_restx flask_smorest werkzeug.* bottle builtins Api Namespace <api> <ns>", call: abort, does: throw}
  - {call: get getlist, when: [{argument: type, is: "^(int|float|bool)$"}], does: nothing}

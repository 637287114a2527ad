id: tls-check-disabled
cwe: 295
severity: high
reason: Without a check of the certificate and its host name, anyone on the way can pose as the server.
fix: Leave the check on. For a private certificate, add its authority to the trust store.
---
id: tls-check-disabled
language: java
message: "`checkServerTrusted` accepts every certificate."
needs: [checkServerTrusted]
rule:
  kind: identifier
  regex: ^checkServerTrusted$
  inside:
    kind: method_declaration
    field: name
    has: { field: body, not: { has: { stopBy: end, any: [{ kind: method_invocation }, { kind: throw_statement }] } } }
examples:
  flagged: ['class A implements X509TrustManager { public void checkServerTrusted(X509Certificate[] c, String t) {} }']
  clean: ['class A { public void checkServerTrusted(X509Certificate[] c, String t) { inner.checkServerTrusted(c, t); } }']
---
id: tls-check-disabled
language: java
message: Every host name or certificate is accepted.
needs: [ostnameVerifier, SSLSession, HOSTNAME_VERIFIER, TrustAllStrategy, InsecureTrustManagerFactory, loadTrustMaterial]
rule:
  any:
    - kind: identifier
      regex: ^verify$
      inside:
        kind: method_declaration
        field: name
        all:
          - has: { field: parameters, regex: SSLSession }
          - has: { field: body, has: { nthChild: { position: 1, ofRule: { not: { kind: line_comment } } }, regex: '^return true;$' } }
    - kind: lambda_expression
      has: { field: body, regex: '(?-u)^(true|\{\s*return true;\s*\})$' }
      inside: { kind: argument_list, inside: { has: { field: name, regex: 'ostnameVerifier$|^loadTrustMaterial$' } } }
    - any: [{ kind: field_access }, { kind: object_creation_expression }]
      regex: '^(new )?[a-z.]*(NoopHostnameVerifier|AllowAllHostnameVerifier|TrustAllStrategy|InsecureTrustManagerFactory)|\.ALLOW_ALL_HOSTNAME_VERIFIER$'
examples:
  flagged:
    - 'class A implements HostnameVerifier { public boolean verify(String host, SSLSession s) { return true; } }'
    - 'class A { void f() { connection.setHostnameVerifier((host, session) -> true); } }'
    - 'class A { void f() { builder.setSSLHostnameVerifier(NoopHostnameVerifier.INSTANCE); } }'
  clean:
    - 'class A implements HostnameVerifier { public boolean verify(String host, SSLSession s) { return host.equals(OWN); } }'
---
id: tls-check-disabled
language: python
message: The server's certificate is not checked.
needs: [verify, CERT_NONE, _create_unverified_context]
rule:
  any:
    - kind: keyword_argument
      regex: '^verify(_ssl|_certs)? *= *False$'
      # Tokens have a `verify` too, which is about their signature.
      not: { inside: { kind: argument_list, inside: { has: { field: function, regex: 'decode$' } } } }
    - kind: assignment
      regex: '^[^=]*\.verify *= *False$'
    - any: [{ kind: assignment }, { kind: keyword_argument }]
      regex: '^[^=]*(verify_mode|cert_reqs) *= *(ssl\.)?CERT_NONE$'
    - pattern: ssl._create_unverified_context
examples:
  flagged:
    - requests.get(url, verify=False)
    - session.verify = False
    - context.verify_mode = ssl.CERT_NONE
    - ssl._create_default_https_context = ssl._create_unverified_context
  clean: ["requests.get(url, verify='ca.pem')", "jwt.decode(token, verify=False)", "if mode == ssl.CERT_NONE: fail()"]
---
id: tls-check-disabled
language: javascript
message: The server's certificate is not checked.
needs: [rejectUnauthorized, strictSSL, NODE_TLS_REJECT_UNAUTHORIZED]
rule:
  any: [{ kind: pair }, { kind: assignment_expression }]
  regex: '^[^:=]*((rejectUnauthorized|strictSSL).? *[:=] *false|NODE_TLS_REJECT_UNAUTHORIZED.?\]? *= *.?0.?)$'
examples:
  flagged: ["new https.Agent({ rejectUnauthorized: false })", "process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0'"]
  clean: ["new https.Agent({ rejectUnauthorized: true })", "connect({ ssl: { rejectUnauthorized: config.strict } })"]
---
id: tls-check-disabled
language: go
message: The server's certificate is not checked.
needs: [InsecureSkipVerify]
rule:
  any: [{ kind: keyed_element }, { kind: assignment_statement }]
  regex: '^[^:=]*InsecureSkipVerify *[:=] *true$'
  not: { inside: { regex: VerifyPeerCertificate|VerifyConnection } }
examples:
  flagged: ["package a\nvar c = &tls.Config{InsecureSkipVerify: true}"]
  clean:
    - "package a\nvar c = &tls.Config{InsecureSkipVerify: options.Insecure}"
    - "package a\nvar c = &tls.Config{InsecureSkipVerify: true, VerifyConnection: pinned}"

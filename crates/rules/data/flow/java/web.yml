# Servlets, Spring MVC and JAX-RS.
language: java

parameters:
  - {typed: "*ServletRequest WebRequest NativeWebRequest ServerHttpRequest ServerRequest", is: carrier, gives: HttpServletRequest}
  - {typed: "*ServletResponse", is: trusted, gives: HttpServletResponse}
  - {typed: Model ModelMap ModelAndView RedirectAttributes, is: trusted, gives: Model}
  - {handler_of: Spring, typed: Writer PrintWriter, is: trusted, gives: HttpServletResponse.getWriter}
  # A container refuses an encoded slash in a path.
  - {annotated: PathVariable PathParam, harmless_for: path-traversal}
  - {annotated: RequestParam RequestBody RequestHeader RequestPart CookieValue MatrixVariable QueryParam FormParam HeaderParam CookieParam BeanParam Argument}
  - {handler_of: Spring, annotated: "AuthenticationPrincipal SessionAttribute RequestAttribute Value Current* Login* *User", is: unknown}
  - {handler_of: Spring, typed: "HttpSession Principal Authentication *AuthenticationToken BindingResult Errors Locale SessionStatus UriComponentsBuilder Pageable OutputStream", is: trusted}
  - {handler_of: Spring}
  - {in_function_annotated: GetMapping PostMapping PutMapping PatchMapping DeleteMapping RequestMapping MessageMapping}

sources:
  - of: "*ServletRequest *RequestWrapper WebRequest request req getRequest"
    call: getParameter* getHeader getHeaders getHeaderNames getQueryString getCookies getInputStream getReader getPart getParts getFile getFiles getFileMap getPathInfo getQueryParams getBody
  - {of: "*ServletRequest request req getRequest", call: getRequestURI getRequestURL getServletPath, harmless_for: ssrf open-redirect}
  - {of: MultipartFile Part FileItem, call: getOriginalFilename getSubmittedFileName}
  - {of: ServletFileUpload, call: parseRequest}
  - {of: ServletRequestUtils WebUtils, call: getStringParameter* getRequiredStringParameter getCookie}
  - {of: "*ServletRequest", call: getContextPath getRemoteAddr getMethod getScheme getServletContext, is: trusted}

summaries:
  - {call: getSession, does: nothing, gives: HttpSession}
  - {of: "*ServletResponse", call: addCookie setHeader addHeader setStatus setContentType, does: nothing}
  - {call: ModelAndView setViewName, does: view, from: 1}
  - {call: getRequestDispatcher, does: render, from: receiver}

// Swagger UI, calling the API with the browser's session.
const holder = document.getElementById("swagger-ui");
SwaggerUIBundle({
  url: "/openapi.json",
  domNode: holder,
  deepLinking: true,
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRF-Token"] = holder.dataset.csrf;
    return request;
  },
});

// The validator is a service on another host.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#routes", validatorUrl: null, defaultModelExpandDepth: 4 });

"""The REST routes, the inputs of BentoML's own routes, and the OpenAPI description."""

openapi: 3.1.0
info:
  title: Fractile
  version: "1"
paths: {}

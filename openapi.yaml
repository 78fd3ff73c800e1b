openapi: 3.1.0
info:
  title: Fractile
  version: "1"
  description: >
    Renders escape-time fractals, down to a span of 1e-61000, with the same bytes from every
    CPU and GPU.
    A request's fields go in the query or in a JSON body, and the body wins. Names of choices
    ignore letter case, and a number may come as a string. Every GET also answers HEAD.
servers:
  - url: .
security:
  - {}
  - token: []

paths:
  /v1/render:
    parameters:
      - $ref: "#/components/parameters/Request"
    get:
      operationId: render
      summary: Render a picture
      responses:
        "200": { $ref: "#/components/responses/Picture" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }
    post:
      operationId: renderFromBody
      summary: Render a picture from a JSON request
      parameters:
        - $ref: "#/components/parameters/Prefer"
      requestBody: { $ref: "#/components/requestBodies/Request" }
      responses:
        "200": { $ref: "#/components/responses/Picture" }
        "202": { $ref: "#/components/responses/Job" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/tiles/{z}/{x}/{y}.{format}:
    parameters:
      - name: z
        in: path
        required: true
        schema: { type: integer, minimum: 0, maximum: 200000 }
      - name: x
        in: path
        required: true
        description: From 0 to 2^z - 1, of any length.
        schema: { type: string, pattern: "^[0-9]+$" }
      - name: y
        in: path
        required: true
        description: Likewise, growing downwards. With `@2x`, `@3x` or `@4x` after it, the tile has that scale.
        schema: { type: string, pattern: "^[0-9]+(@[1-4]x)?$" }
      - name: format
        in: path
        required: true
        schema: { type: string, enum: [png, jpg, jpeg, webp, rgba, iterations, npy] }
      - $ref: "#/components/parameters/Scale"
      - $ref: "#/components/parameters/Request"
    get:
      operationId: tile
      summary: A 256-pixel XYZ tile
      description: >
        Tile 0/0/0 covers [-2, 2] x [-2, 2], unless `re`, `im` and `span` put it elsewhere. A tile
        outside that square is 404. Unknown names in the query earn only a warning.
      responses:
        "200": { $ref: "#/components/responses/Tile" }
        "304": { $ref: "#/components/responses/NotModified" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }
    post:
      operationId: tileFromBody
      summary: The same, with the request in JSON
      requestBody: { $ref: "#/components/requestBodies/Request" }
      responses:
        "200": { $ref: "#/components/responses/Tile" }
        "304": { $ref: "#/components/responses/NotModified" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/tiles:
    post:
      operationId: deepTile
      summary: A tile whose numbers are too long for a URL
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Request"
              required: [z, x, y]
              properties:
                z: { type: [integer, string], minimum: 0, maximum: 200000 }
                x: { type: [string, integer] }
                y: { type: [string, integer] }
                scale: { type: [integer, string], minimum: 1, maximum: 4, description: 2 is `@2x`. }
      responses:
        "200": { $ref: "#/components/responses/Tile" }
        "304": { $ref: "#/components/responses/NotModified" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/tiles.json:
    get:
      operationId: tileJson
      summary: TileJSON for map clients, with this query carried into the tile URL
      parameters:
        - $ref: "#/components/parameters/Scale"
        - $ref: "#/components/parameters/MinZoom"
        - $ref: "#/components/parameters/MaxZoom"
        - $ref: "#/components/parameters/Request"
      responses:
        "200": { $ref: "#/components/responses/TileJson" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/layers:
    get:
      operationId: layers
      summary: The layers that --layers names
      responses:
        "200":
          description: In the order of the file.
          content:
            application/json:
              schema:
                type: object
                required: [layers, wmts]
                additionalProperties: false
                properties:
                  wmts: { type: string, description: The URL of the capabilities. }
                  layers:
                    type: array
                    items:
                      type: object
                      required: [name, title, minzoom, maxzoom, format, tiles, tilejson, dzi]
                      additionalProperties: false
                      properties:
                        name: { type: string }
                        title: { type: string }
                        minzoom: { type: integer }
                        maxzoom: { type: integer }
                        format: { type: string }
                        tiles: { type: string, description: "A URL with {z}, {x} and {y}." }
                        tilejson: { type: string }
                        dzi: { type: string }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/layers/{name}/{z}/{x}/{y}.{format}:
    get:
      operationId: layerTile
      summary: A layer's tile
      description: A zoom outside the layer's is 404. The query cannot change the layer's fields.
      parameters:
        - $ref: "#/components/parameters/Layer"
        - { name: z, in: path, required: true, schema: { type: integer, minimum: 0 } }
        - { name: x, in: path, required: true, schema: { type: string, pattern: "^[0-9]+$" } }
        - { name: y, in: path, required: true, schema: { type: string, pattern: "^[0-9]+(@[1-4]x)?$" } }
        - { name: format, in: path, required: true, schema: { type: string, enum: [png, jpg, jpeg, webp, rgba, iterations, npy] } }
        - $ref: "#/components/parameters/Scale"
      responses:
        "200": { $ref: "#/components/responses/Tile" }
        "304": { $ref: "#/components/responses/NotModified" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/layers/{name}/tiles.json:
    get:
      operationId: layerTileJson
      summary: A layer as TileJSON
      parameters:
        - $ref: "#/components/parameters/Layer"
        - $ref: "#/components/parameters/Scale"
        - $ref: "#/components/parameters/MinZoom"
        - $ref: "#/components/parameters/MaxZoom"
        - { name: format, in: query, description: In place of the layer's., schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/TileJson" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/layers/{name}.dzi:
    get:
      operationId: layerDzi
      summary: A layer as a Deep Zoom image
      parameters:
        - $ref: "#/components/parameters/Layer"
      responses:
        "200":
          description: Its size is that of the layer's maxzoom, or of zoom 30.
          content:
            application/xml: {}
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/layers/{name}_files/{level}/{x}_{y}.{format}:
    get:
      operationId: layerDziTile
      summary: A tile of the Deep Zoom image, whose level n has 2^n pixels a side
      parameters:
        - $ref: "#/components/parameters/Layer"
        - { name: level, in: path, required: true, schema: { type: integer, minimum: 0, maximum: 38 } }
        - { name: x, in: path, required: true, schema: { type: integer, minimum: 0 } }
        - { name: y, in: path, required: true, schema: { type: integer, minimum: 0 } }
        - { name: format, in: path, required: true, schema: { type: string, enum: [png, jpg, jpeg, webp] } }
      responses:
        "200": { $ref: "#/components/responses/Tile" }
        "304": { $ref: "#/components/responses/NotModified" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/wmts:
    get:
      operationId: wmts
      summary: Every layer, as WMTS 1.0.0 capabilities
      responses:
        "200": { $ref: "#/components/responses/Capabilities" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/wmts/1.0.0/WMTSCapabilities.xml:
    get:
      operationId: wmtsByConvention
      summary: The same, at the path that WMTS recommends
      responses:
        "200": { $ref: "#/components/responses/Capabilities" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/devices:
    get:
      operationId: devices
      summary: This host's engines
      responses:
        "200":
          description: The CPU pool, and then the OpenCL devices, the best first.
          content:
            application/json:
              schema:
                type: object
                required: [host, fingerprint, version, render_version, threads, devices]
                additionalProperties: false
                properties:
                  host: { type: string }
                  fingerprint: { $ref: "#/components/schemas/Hash" }
                  version: { type: string }
                  render_version: { type: integer }
                  threads: { type: integer, description: The size of the CPU pool. }
                  devices: { type: array, items: { $ref: "#/components/schemas/Device" } }
                  no_opencl_reason: { type: [string, "null"] }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/locations:
    post:
      operationId: readLocation
      summary: Turn a location file into a request
      description: >
        The body is the file itself: .kfr, .f3.toml, .par, .xpf, a place from DeepDrill or
        rust-fractal, a picture that holds a place, or a request in JSON. Its content decides the format.
        A palette (.map, .ugr, .kfp) gives a request that has only `palette`. With curl, use
        --data-binary.
      parameters:
        - name: entry
          in: query
          description: One of a .par or .ugr file's entries, by name or by number. The default is the first.
          schema: { type: string }
        - name: colors
          in: query
          description: "`file` reads the file's colours too, and `only` its palette alone."
          schema: { type: string, enum: [default, file, only], default: default }
      requestBody:
        required: true
        content:
          "*/*": {}
      responses:
        "200":
          description: The place that the file means.
          content:
            application/json:
              schema:
                type: object
                required: [format, request, warnings]
                additionalProperties: false
                properties:
                  format: { type: string, enum: [kfr, f3, par, xpf, deepdrill, rust-fractal, png, jpeg, webp, json, map, ugr, kfp] }
                  request: { $ref: "#/components/schemas/Request" }
                  warnings: { type: array, items: { type: string } }
                  entry: { type: string, description: The entry that was read. }
                  entries: { type: array, items: { type: string }, description: All of them. }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/locations/{name}:
    parameters:
      - name: name
        in: path
        required: true
        description: Ends in .kfr for Kalles Fraktaler, or in .f3.toml for Fraktaler 3.
        schema: { type: string }
    get:
      operationId: getSavedLocation
      summary: Turn a request into a location file
      parameters:
        - $ref: "#/components/parameters/Request"
      responses:
        "200": { $ref: "#/components/responses/SavedLocation" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }
    post:
      operationId: postSavedLocation
      summary: Turn a request into a location file
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Request" }
      responses:
        "200": { $ref: "#/components/responses/SavedLocation" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/formulas/check:
    post:
      operationId: checkFormula
      summary: Compile a request's formula and colour program, and build them on a device
      description: >-
        Takes any request field, and builds what a render of that request would. The device is the
        one that `engine` names, the best for `auto` and `all`, and none for `single` and `cpu`. An
        error in a program has `field`, `line` and `column`.
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Request"
              properties:
                build: { type: boolean, default: true, description: false skips the device's build }
      responses:
        "200":
          description: Both programs are valid.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [formula, color, precision, deep, deep_reason, engine, device, build_ms]
                properties:
                  formula: { $ref: "#/components/schemas/Program" }
                  start: { oneOf: [{ $ref: "#/components/schemas/Program" }, { type: "null" }] }
                  stop: { oneOf: [{ $ref: "#/components/schemas/Program" }, { type: "null" }] }
                  color: { oneOf: [{ $ref: "#/components/schemas/Program" }, { type: "null" }] }
                  precision: { enum: [f32, f64, deep, deep32] }
                  deep: { type: boolean, description: Whether the formula has deep zoom }
                  deep_reason: { type: [string, "null"], description: Why it has none }
                  engine: { type: [string, "null"], description: null if nothing was built }
                  device: { type: [string, "null"] }
                  build_ms:
                    type: [number, "null"]
                    description: What the builds took, now or when they entered the cache.
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/orbit:
    get:
      operationId: getOrbit
      summary: One sample's count and steps
      parameters:
        - $ref: "#/components/parameters/Request"
        - { name: px, in: query, required: true, schema: { type: integer, minimum: 0 } }
        - { name: py, in: query, required: true, schema: { type: integer, minimum: 0 } }
        - { name: sx, in: query, schema: { type: integer, minimum: 0, default: 0 } }
        - { name: sy, in: query, schema: { type: integer, minimum: 0, default: 0 } }
        - name: max_steps
          in: query
          schema: { type: integer, minimum: 1, maximum: 10000, default: 1000 }
      responses:
        "200": { $ref: "#/components/responses/Orbit" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }
    post:
      operationId: postOrbit
      summary: One sample's count and steps
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Request"
              properties:
                px: { type: integer, minimum: 0, description: The pixel's column in the uncropped picture }
                py: { type: integer, minimum: 0, description: Its row }
                sx: { type: integer, minimum: 0, default: 0, description: The sample's column in the pixel }
                sy: { type: integer, minimum: 0, default: 0, description: Its row }
                max_steps: { type: integer, minimum: 1, maximum: 10000, default: 1000 }
      responses:
        "200": { $ref: "#/components/responses/Orbit" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/find:
    get:
      operationId: getFind
      summary: The miniature set of lowest period in a view
      parameters:
        - $ref: "#/components/parameters/Request"
        - { name: depth, in: query, schema: { type: number, minimum: 0, maximum: 1, default: 1 } }
      responses:
        "200": { $ref: "#/components/responses/Miniature" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }
    post:
      operationId: postFind
      summary: The miniature set of lowest period in a view
      description: >-
        The formula must have deep zoom, and `iterations` bounds the period. A view that holds no
        miniature set's centre is a 404.
      parameters:
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Request"
              properties:
                depth:
                  type: number
                  minimum: 0
                  maximum: 1
                  default: 1
                  description: How far the answer's `request` zooms. Patterns double at 0.5.
      responses:
        "200": { $ref: "#/components/responses/Miniature" }
        "202": { $ref: "#/components/responses/Job" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/runs:
    get:
      operationId: runs
      summary: Runs under way and in the history, newest first
      parameters:
        - name: limit
          in: query
          description: A page also ends once it holds 8 MiB.
          schema: { type: integer, minimum: 1, maximum: 1000, default: 100 }
        - name: before
          in: query
          description: The last page's `next`, a run's id or a time.
          schema: { type: string }
        - { name: label, in: query, schema: { type: string } }
        - { name: host, in: query, schema: { type: string } }
        - name: engine
          in: query
          description: Where it ran. `opencl` matches every device.
          schema: { type: string, pattern: "^(single|cpu|all|opencl(:[0-9]+)?)$" }
        - name: status
          in: query
          schema: { type: string, enum: [queued, running, done, cancelled, failed] }
        - { name: request_hash, in: query, schema: { $ref: "#/components/schemas/Hash" } }
        - { name: warmup, in: query, schema: { type: boolean } }
        - { name: kind, in: query, schema: { type: string, enum: [render, tile, benchmark, compare, video, find, pyramid] } }
        - name: since
          in: query
          description: Started at or after this RFC 3339 time, or date. Without an offset it is UTC.
          schema: { type: string }
        - { name: until, in: query, description: Started before this., schema: { type: string } }
        - { name: format, in: query, schema: { type: string, enum: [json, csv], default: json } }
      responses:
        "200":
          description: One page.
          headers:
            Fractile-Next:
              description: The same as `next`, if there are more runs.
              schema: { type: string }
          content:
            application/json:
              schema:
                type: object
                required: [runs, next]
                additionalProperties: false
                properties:
                  runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
                  next: { type: [string, "null"], description: Pass it as `before`. }
            text/csv: {}
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/runs/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { $ref: "#/components/schemas/RunId" } }
    get:
      operationId: run
      summary: One run, with its progress while it is under way
      responses:
        "200":
          description: Its record.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Run" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }
    delete:
      operationId: cancelRun
      summary: Cancel a run
      responses:
        "200":
          description: Its record. A run that had already ended is left as it was.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Run" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/runs/{id}/result:
    parameters:
      - { name: id, in: path, required: true, schema: { $ref: "#/components/schemas/RunId" } }
    get:
      operationId: result
      summary: What a job has made
      description: 409 unless the job is done, and 410 once the result has expired or been freed.
      parameters:
        - { name: Range, in: header, description: One range of bytes., schema: { type: string } }
        - { name: If-Range, in: header, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Result" }
        "206": { $ref: "#/components/responses/Result" }
        "304": { $ref: "#/components/responses/NotModified" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }
    delete:
      operationId: freeResult
      summary: Free a job's result, and keep its record
      responses:
        "204": { description: The result is gone. }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/benchmarks:
    post:
      operationId: benchmark
      summary: Measure this host's engines
      description: >-
        Each repeat has the engines to itself, and other work runs between repeats. `kind`,
        `repeats`, `vectors` and `format` may be in the query or the body.
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - name: format
          in: query
          schema: { type: string, enum: [json, csv, ndjson, svg], default: json }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                id: { $ref: "#/components/schemas/RunId", description: Gives the whole a record too. }
                kind:
                  type: string
                  enum: [engines, sizes, transfer, sweep, standard]
                  description: The default is `engines`, unless `vary` or `scenes` implies another.
                vary:
                  type: object
                  description: >-
                    For `sweep`. Some fields of a request, each with a list of values or with one
                    value. There may be 256 combinations.
                  minProperties: 1
                  maxProperties: 8
                scenes:
                  type: array
                  description: For `standard`. Only these scenes are run.
                  minItems: 1
                  items: { type: string }
                request: { $ref: "#/components/schemas/Request" }
                engines:
                  type: array
                  description: Narrows the rows, but not a sweep's. `transfer` also knows `scalar` and `simd`.
                  minItems: 1
                  maxItems: 32
                  items: { type: string }
                repeats: { type: integer, minimum: 1, maximum: 100, default: 5 }
                vectors: { type: integer, minimum: 1, maximum: 16777216, default: 4194304 }
                format: { type: string, enum: [json, csv, ndjson, svg] }
      responses:
        "200":
          description: >-
            The rows. NDJSON has a line for each `event`: `start` (with the `total` of rows),
            `progress`, `row`, and last either `done` (with the whole answer) or `error`.
          headers:
            Fractile-Warning:
              description: >-
                `precision_exhausted`, `device_left_out; name="..."`, `row_left_out` or
                `encoding_not_timed`, since CSV and SVG have no `warnings`. It may be repeated.
              schema: { type: string }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Benchmark" }
            text/csv: {}
            application/x-ndjson: {}
            image/svg+xml: {}
        "202": { $ref: "#/components/responses/Job" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/videos:
    post:
      operationId: renderVideo
      summary: A video that zooms in to the request, which is its last frame
      parameters:
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: Also any field of a request, but for its formats.
              properties:
                from_span:
                  $ref: "#/components/schemas/Decimal"
                  description: Width of the first frame in the plane. The default is 3.5.
                seconds:
                  type: [number, string]
                  description: The length. The default is a second for each doubling.
                fps: { type: [number, string], minimum: 0.01, maximum: 1000, default: 30 }
                format: { type: string, enum: [mp4, webm, y4m], default: mp4 }
      responses:
        "200":
          description: The video. If it fails once it has begun, it is cut without a valid ending.
          headers:
            Fractile-Size: { $ref: "#/components/headers/Size" }
            Fractile-Iterations: { $ref: "#/components/headers/Iterations" }
            Fractile-Warning: { $ref: "#/components/headers/Warning" }
          content:
            video/mp4: {}
            video/webm: {}
            video/x-yuv4mpeg: {}
        "202": { $ref: "#/components/responses/Job" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/pyramids:
    post:
      operationId: renderPyramid
      summary: Every tile of some zooms, in one file
      parameters:
        - $ref: "#/components/parameters/Prefer"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Also any field of a tile's request, but `crop`.
              required: [maxzoom]
              properties:
                minzoom: { type: [integer, string], minimum: 0, maximum: 15, default: 0 }
                maxzoom: { type: [integer, string], minimum: 0, maximum: 15 }
                scale: { type: [integer, string], minimum: 1, maximum: 4, default: 1 }
                archive: { type: string, enum: [pmtiles, mbtiles], default: pmtiles }
                format:
                  type: string
                  description: Of the tiles. The name of an archive means that one, with PNG tiles.
                  enum: [png, jpeg, jpg, webp, pmtiles, mbtiles]
                  default: png
      responses:
        "200":
          description: PMTiles 3 or MBTiles 1.3, sent once every tile is rendered.
          headers:
            Fractile-Run: { $ref: "#/components/headers/Run" }
            Fractile-Warning: { $ref: "#/components/headers/Warning" }
          content:
            application/vnd.pmtiles: {}
            application/vnd.sqlite3: {}
        "202": { $ref: "#/components/responses/Job" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /v1/compare:
    post:
      operationId: compare
      summary: The samples whose counts differ between two settings
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - { name: format, in: query, schema: { type: string, enum: [json, png], default: json } }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: "`a` and `b` each override `request`, and must come to the same size."
              additionalProperties: false
              properties:
                request: { $ref: "#/components/schemas/Request" }
                id: { $ref: "#/components/schemas/RunId", description: Gives the whole a record too. }
                a: { $ref: "#/components/schemas/Request" }
                b: { $ref: "#/components/schemas/Request" }
                format: { type: string, enum: [json, png] }
      responses:
        "200":
          description: The difference, or a map that is pure red where a pixel has a differing sample.
          headers:
            Fractile-Differing:
              description: With a map, the number of differing samples.
              schema: { type: string, pattern: "^[0-9]+$" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Comparison" }
            image/png: {}
        "202": { $ref: "#/components/responses/Job" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /:
    get:
      operationId: viewer
      summary: The viewer. Its own files, below /viewer/, are no part of the API.
      responses:
        "200":
          description: The page.
          content:
            text/html: {}
        "304": { $ref: "#/components/responses/NotModified" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /openapi.yaml:
    get:
      operationId: openapi
      summary: This description
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml: {}
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /metrics:
    get:
      operationId: metrics
      summary: Counters and gauges
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain: {}
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /healthz:
    get:
      operationId: healthz
      summary: Whether the process answers
      security: []
      responses:
        "200": { $ref: "#/components/responses/Ok" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

  /readyz:
    get:
      operationId: readyz
      summary: Whether it takes new work; 503 once it is stopping, or while a required GPU is failing
      security: []
      responses:
        "200": { $ref: "#/components/responses/Ok" }
        "4XX": { $ref: "#/components/responses/Problem" }
        "5XX": { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed only where the server has --token-file. It also serves as a Basic password.

  parameters:
    Scale:
      name: scale
      in: query
      description: A tile has 256 times as many pixels a side. The path's `@2x` beats it.
      schema: { type: integer, minimum: 1, maximum: 4, default: 1 }
    MinZoom: { name: minzoom, in: query, schema: { type: integer, minimum: 0, maximum: 30 } }
    MaxZoom: { name: maxzoom, in: query, schema: { type: integer, minimum: 0, maximum: 30 } }
    Layer: { name: name, in: path, required: true, schema: { type: string } }
    Request:
      name: request
      in: query
      description: The request's fields, each as a parameter of its own. Write a plus as %2B.
      style: form
      explode: true
      schema: { $ref: "#/components/schemas/Request" }
    Prefer:
      name: Prefer
      in: header
      description: >
        `respond-async` makes the run a job, which outlives its request and the server's process.
        A server that keeps no history ignores it.
      schema: { type: string }

  requestBodies:
    Request:
      description: Read as JSON whatever its Content-Type, unless the request has an Origin.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Request" }

  headers:
    Run:
      required: true
      description: The id of the run that made the picture.
      schema: { $ref: "#/components/schemas/RunId" }
    Engine:
      required: true
      description: Where it ran; for a stream, where it began.
      schema: { type: string, pattern: "^(single|cpu|all|opencl:[0-9]+)$" }
    Precision:
      required: true
      schema: { type: string, enum: [f32, f64, deep, deep32] }
    Size:
      required: true
      description: In pixels, of the crop if there is one.
      schema: { type: string, pattern: "^[0-9]+x[0-9]+$" }
    Samples:
      required: true
      description: Along a pixel's side.
      schema: { type: string, pattern: "^([0-9]+|auto)$" }
    Iterations:
      required: true
      description: The iteration limit that was used.
      schema: { type: string, pattern: "^[0-9]+$" }
    Warning:
      description: >
        `precision_exhausted`, `iterations_exhausted`, `needs_start`, or
        `unknown_field; name="..."`. It may be repeated.
      schema: { type: string }
    Timing:
      description: >
        Milliseconds of queue, compile, compute, transfer, encode and total. A stream has none, and
        a cache hit has zeroes.
      schema: { type: string }
    ETag:
      description: The same on every replica, and weak for a PNG. Relaxed tiles have none.
      schema: { type: string }

  responses:
    SavedLocation:
      description: The file, as an attachment.
      headers:
        Content-Disposition: { schema: { type: string } }
      content:
        text/plain: {}
    Picture:
      description: >
        The picture, or for format=json its record. A stream that fails is cut without a valid
        ending.
      headers:
        Fractile-Run: { $ref: "#/components/headers/Run" }
        Fractile-Engine: { $ref: "#/components/headers/Engine" }
        Fractile-Precision: { $ref: "#/components/headers/Precision" }
        Fractile-Size: { $ref: "#/components/headers/Size" }
        Fractile-Samples: { $ref: "#/components/headers/Samples" }
        Fractile-Iterations: { $ref: "#/components/headers/Iterations" }
        Fractile-Warning: { $ref: "#/components/headers/Warning" }
        Server-Timing: { $ref: "#/components/headers/Timing" }
      content:
        image/png: {}
        image/jpeg: {}
        image/webp: {}
        application/octet-stream: {}
        application/json:
          schema: { $ref: "#/components/schemas/Run" }
    Tile:
      description: The tile.
      headers:
        Fractile-Run: { $ref: "#/components/headers/Run" }
        Fractile-Engine: { $ref: "#/components/headers/Engine" }
        Fractile-Precision: { $ref: "#/components/headers/Precision" }
        Fractile-Size: { $ref: "#/components/headers/Size" }
        Fractile-Samples: { $ref: "#/components/headers/Samples" }
        Fractile-Iterations: { $ref: "#/components/headers/Iterations" }
        Fractile-Warning: { $ref: "#/components/headers/Warning" }
        Fractile-Cache: { required: true, schema: { type: string, enum: [hit, miss, samples] } }
        Server-Timing: { $ref: "#/components/headers/Timing" }
        Cache-Control: { required: true, schema: { type: string } }
        ETag: { $ref: "#/components/headers/ETag" }
      content:
        image/png: {}
        image/jpeg: {}
        image/webp: {}
        application/octet-stream: {}
    Orbit:
      description: The sample's orbit.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required:
              [count, iterations, engine, device, precision, warnings, c, start, steps_engine, truncated, steps]
            properties:
              count: { type: integer, description: As in a render; 0 if the sample does not escape }
              iterations: { type: integer, description: The limit }
              engine: { type: string, description: The engine that found the count }
              device: { type: string }
              precision: { enum: [f32, f64, deep, deep32] }
              warnings: { type: array, items: { type: string } }
              c: { $ref: "#/components/schemas/Complex" }
              start: { $ref: "#/components/schemas/Complex" }
              steps_engine:
                type: string
                description: The device that listed the steps, or `cpu`, as always for `deep`.
              truncated: { type: boolean, description: The orbit goes on past the steps listed }
              steps:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: ["n", z, let]
                  properties:
                    "n": { type: integer, minimum: 1 }
                    z: { $ref: "#/components/schemas/Complex" }
                    let:
                      type: object
                      additionalProperties:
                        oneOf:
                          - { $ref: "#/components/schemas/Complex" }
                          - { type: string }
                          - { type: boolean }
    Miniature:
      description: The set, and a request that shows it.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [period, re, im, size, request]
            properties:
              period: { type: integer, minimum: 1 }
              re: { type: string }
              im: { type: string }
              size: { type: string, description: The whole set's size is 1. }
              request:
                $ref: "#/components/schemas/Request"
                description: The given one, moved to frame the set upright and unskewed.
    TileJson:
      description: TileJSON 3.0.0.
      content:
        application/json:
          schema:
            type: object
            required: [tilejson, tiles, minzoom, maxzoom]
            additionalProperties: false
            properties:
              tilejson: { const: 3.0.0 }
              name: { type: string }
              scheme: { const: xyz }
              tiles: { type: array, items: { type: string }, minItems: 1 }
              minzoom: { type: integer }
              maxzoom: { type: integer, maximum: 30 }
              tileSize: { const: 256, description: A tile's side on the screen. }
              scale: { type: integer, description: Its pixels for each of those. }
              format: { type: string, description: The tiles' ending. }
    Capabilities:
      description: For the RESTful interface, in Web Mercator.
      content:
        application/xml: {}
    Job:
      description: The job is on the disk. The same request under the same `id` gives the same job.
      headers:
        Location: { required: true, description: Of its record., schema: { type: string } }
        Preference-Applied: { required: true, schema: { const: respond-async } }
        Fractile-Run: { $ref: "#/components/headers/Run" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Run" }
    Result:
      description: What the request would have been answered with, and its Fractile headers.
      headers:
        ETag: { required: true, schema: { type: string } }
        Accept-Ranges: { required: true, schema: { const: bytes } }
        Content-Range: { description: With 206., schema: { type: string } }
      content:
        "*/*": {}
    NotModified:
      description: If-None-Match named the ETag.
      headers:
        ETag: { $ref: "#/components/headers/ETag" }
    Ok:
      description: Yes.
      content:
        text/plain: {}
    Problem:
      description: An error, as RFC 9457 has them.
      headers:
        Retry-After: { description: Seconds; with 429 and 503., schema: { type: string } }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }

  schemas:
    Decimal:
      description: >
        Decimal text of any length, with any exponent. Where the view needs deep precision, a
        coordinate that came as a JSON real is refused.
      type: [string, number, "null"]
    Hash: { type: string, pattern: "^[0-9a-f]{16}$" }
    RunId: { type: string, pattern: "^[A-Za-z0-9._~-]{1,64}$" }

    Request:
      type: object
      description: Any other name is refused. Null gives a field its default.
      properties:
        re:
          $ref: "#/components/schemas/Decimal"
          description: Real part of the centre. The default is -0.5, or 0 for tile 0/0/0.
        im:
          $ref: "#/components/schemas/Decimal"
          description: Imaginary part of the centre. The default is 0.
        span:
          $ref: "#/components/schemas/Decimal"
          description: Width of the view in the plane. The default is 3.5, or 4 for tile 0/0/0.
        span_y:
          $ref: "#/components/schemas/Decimal"
          description: Its height instead. Give one of the two.
        rotate:
          type: [number, string]
          default: 0
          description: Degrees that the sample grid turns anticlockwise about the centre.
        flip: { type: boolean, default: false, description: The imaginary axis points down. }
        transform:
          type: [string, "null"]
          default: "1,0,0,1"
          description: >
            `a,b,c,d`: (right, up) becomes (a right + b up, c right + d up), before `rotate`.
        width: { type: [integer, string], minimum: 1, maximum: 524288, default: 1024 }
        height: { type: [integer, string], minimum: 1, maximum: 524288, default: 768 }
        crop:
          type: [string, "null"]
          description: "`x,y,w,h`: only these pixels, identical to the same pixels of the whole."
        samples:
          type: [integer, string]
          minimum: 1
          maximum: 16
          default: 1
          description: >
            Samples along each side of a pixel, averaged in linear light. `auto` takes more only
            where a pixel needs them.
        jitter:
          type: boolean
          default: false
          description: Samples move within their cells, which turns moire into fine grain.
        iterations:
          type: [integer, string]
          minimum: 1
          maximum: 1000000000000000
          default: auto
          description: The limit; above 2e9 only in `deep` precision. `auto` follows the uncropped view.
        escape_radius: { type: [number, string], minimum: 2, maximum: 1000000, default: 256 }
        formula:
          type: string
          default: mandelbrot
          description: mandelbrot, burning_ship, tricorn, or a program such as `z^3 + c`.
        start:
          type: [string, "null"]
          description: A program of `c` that gives the first z, in place of 0. A Julia set ignores it.
        stop:
          type: [string, "null"]
          description: >-
            A condition such as `abs(z - previous) < 1e-6`, tested after each step. A sample for
            which it holds ends there, and counts as escaped.
        julia_re:
          $ref: "#/components/schemas/Decimal"
          description: With julia_im, fixes c and starts z at the sample.
        julia_im: { $ref: "#/components/schemas/Decimal" }
        palette:
          type: string
          default: classic
          description: >
            A name, or up to 1,024 colour stops: `000764,206bcb,edffff`, or with positions,
            `0:000764,0.16:206bcb,0.42:edffff`.
        palette_period:
          type: [number, string]
          minimum: 0.000001
          maximum: 1000000000
          default: auto
          description: >
            How much of `palette_scale` makes one cycle of the palette. On the linear scale it is
            a number of counts, and at least 1.
        palette_offset:
          type: [number, string]
          default: 0
          description: The fraction of a cycle by which the palette is shifted.
        palette_scale:
          type: string
          enum: [linear, sqrt, log, distance, histogram]
          default: linear
          description: What runs through the palette. Tiles refuse `histogram`.
        interior:
          type: [string, "null"]
          default: "000000"
          description: The colour of unescaped samples. Eight digits give alpha.
        shading:
          type: string
          enum: [none, outline, relief, both]
          default: none
          description: An outline draws the boundary, and a relief lights the slopes.
        light:
          type: [number, string]
          default: 45
          description: Where the relief is lit from, in degrees anticlockwise from the right.
        shading_strength: { type: [number, string], minimum: 0, maximum: 1, default: 0.5 }
        color:
          type: [string, "null"]
          description: A colour program such as `rgb(n/50, n/100, n/200)`. It replaces the palette.
        precision: { type: string, enum: [auto, f32, f64, deep, deep32], default: auto }
        math:
          type: string
          enum: [strict, relaxed]
          default: strict
          description: Relaxed lets an engine reorder and approximate.
        shortcuts:
          type: boolean
          default: true
          description: False performs every iteration of every sample.
        engine:
          type: string
          pattern: "^(auto|single|cpu|opencl(:[0-9]+)?|gpu|all)$"
          default: auto
        threads:
          type: [integer, string]
          minimum: 1
          maximum: 4096
          default: all
          description: Cores that the CPU engine may use.
        format:
          type: string
          enum: [png, jpeg, webp, rgba, iterations, npy, json]
          default: png
          description: >
            rgba is 4 bytes a pixel, and iterations a little-endian uint32 a sample, row by row.
            npy is a NumPy array with a record of `channels` for each sample.
            json renders the pixels, and returns only the run record.
        bits:
          type: integer
          minimum: 8
          maximum: 16
          multipleOf: 8
          default: 8
          description: For each channel of a PNG.
        dpi:
          type: [number, "null"]
          minimum: 1
          maximum: 65535
          description: Pixels in an inch of print, for png and jpeg.
        quality:
          type: integer
          minimum: 1
          maximum: 100
          default: 85
          description: Of jpeg and webp. 100 is lossless for webp.
        channels:
          type: [string, "null"]
          description: >
            Of npy: some of count, smooth, z, distance and slope, with commas between them.
            `count,smooth` by default.
        compression: { type: string, enum: [fast, small], default: fast }
        stream: { type: boolean, default: false, description: Send rows as they finish. }
        reuse:
          type: boolean
          default: false
          description: >
            Keep this picture's samples for a while, and use kept ones, so that a change of colours
            alone needs no iterating. Tiles always do.
        id:
          anyOf: [{ $ref: "#/components/schemas/RunId" }, { type: "null" }]
          description: Names the run, to watch or cancel it while you wait. 409 if it is taken.
        label: { type: [string, "null"], description: Free text kept with the run. }

    Run:
      type: object
      additionalProperties: false
      required:
        [id, kind, host, fingerprint, started, status, progress, label, request, render_version,
         engine, device, threads, precision, reason, timing_ms, iterations_total, checksum,
         warnings, error, request_hash, warmup, release, driver]
      properties:
        id: { $ref: "#/components/schemas/RunId" }
        kind: { type: string, enum: [render, tile, benchmark, compare, video, find, pyramid] }
        host: { type: string }
        fingerprint: { $ref: "#/components/schemas/Hash", description: Of the hardware. }
        started: { type: string, format: date-time }
        status: { type: string, enum: [queued, running, done, cancelled, failed] }
        progress: { type: number, minimum: 0, maximum: 1 }
        label: { type: [string, "null"] }
        request:
          $ref: "#/components/schemas/Request"
          description: >
            The request with its defaults filled in, and with the `iterations` and `precision` that
            `auto` chose. A tile's is the view that the tile covers.
        request_hash:
          $ref: "#/components/schemas/Hash"
          description: Of the fields of `request` that can change the picture. It is the same in every release.
        warmup: { type: boolean, description: It is a benchmark's run that was not timed. }
        release: { type: [string, "null"], description: Fractile's version; null in old records. }
        driver:
          type: [string, "null"]
          description: The engine's, as /v1/devices gives it. Null for `all`, and in old records.
        render_version: { type: integer }
        engine: { type: [string, "null"], description: Null until it has been chosen. }
        device: { type: [string, "null"] }
        threads: { type: integer, description: Of the CPU pool. }
        precision: { type: string, enum: [f32, f64, deep, deep32] }
        reason: { type: [string, "null"], description: Why it ran there. }
        timing_ms:
          type: object
          required: [queue, compile, compute, transfer, encode, total]
          additionalProperties: { type: number }
        iterations_total:
          type: [integer, "null"]
          description: The sum of the counts, an unescaped sample counting as the limit.
        checksum:
          anyOf: [{ $ref: "#/components/schemas/Hash" }, { type: "null" }]
          description: XXH3-64 of the pixels, or of the counts.
        warnings: { type: array, items: { type: string } }
        error: { type: [string, "null"], description: Why it failed or was cancelled. }
        eta_seconds:
          type: [number, "null"]
          description: The time left, while it is unfinished. Null while it shows no progress.
        result:
          type: object
          description: Of a job that is done, while its result is kept.
          required: [url, bytes, expires]
          additionalProperties: false
          properties:
            url: { type: string, description: "A path, from the server's root." }
            bytes: { type: integer }
            expires: { type: [string, "null"], format: date-time }

    Device:
      type: object
      required: [id, kind, name]
      additionalProperties: false
      properties:
        id: { type: string, description: Its name as an `engine`. }
        kind:
          type: string
          enum: [cpu, gpu, accelerator, opencl_cpu]
          description: opencl_cpu is a runtime such as PoCL, on the pool's own cores.
        name: { type: string }
        vendor: { type: string }
        driver: { type: string, description: For the pool the instruction set. }
        compute_units: { type: integer }
        clock_mhz: { type: integer }
        memory_bytes: { type: integer }
        f64: { type: boolean }
        flaws:
          type: [array, "null"]
          description: >
            What it got wrong in its test of known answers, or why it cannot take that test. Null
            while the test runs; asking starts it.
          items: { type: string }
        set_aside: { type: boolean, description: It failed lately and `auto` avoids it for now. }

    Complex:
      type: object
      description: Each part is decimal text, `NaN`, `Infinity` or `-Infinity`.
      additionalProperties: false
      required: [re, im]
      properties:
        re: { type: string }
        im: { type: string }

    Program:
      type: object
      additionalProperties: false
      required: [type, types, builtin, cost, opencl]
      properties:
        type: { enum: [real, complex, boolean, color], description: Of the result }
        types:
          type: object
          description: Of each input and each `let`, by its name in lower case.
          additionalProperties: { enum: [real, complex, boolean, color] }
        builtin:
          enum: [mandelbrot, burning_ship, tricorn, null]
          description: The built-in formula that it equals, and whose kernels it takes.
        cost: { type: integer, description: Roughly the operations in one evaluation }
        opencl: { type: string, description: The generated OpenCL C }

    Benchmark:
      type: object
      required: [kind, host, fingerprint, repeats, thread_start_ms, rows, warnings]
      additionalProperties: false
      properties:
        kind: { type: string, enum: [engines, sizes, transfer, sweep, standard] }
        release: { type: string, description: Fractile's version. }
        render_version: { type: integer }
        host: { type: string }
        fingerprint: { $ref: "#/components/schemas/Hash" }
        repeats: { type: integer }
        thread_start_ms: { type: number, description: What starting the pool took. No row has it. }
        rows:
          type: array
          items:
            oneOf:
              - $ref: "#/components/schemas/PictureRow"
              - $ref: "#/components/schemas/TransferRow"
        warnings: { type: array, items: { type: string } }
        request: { $ref: "#/components/schemas/Request", description: As in a run's record; a sweep's first. }
        vectors: { type: integer }
        vary: { type: object, additionalProperties: { type: array } }
        version: { type: integer, description: Of the standard scenes. }
        scenes:
          type: object
          description: The request of each standard scene that was run.
          additionalProperties: { $ref: "#/components/schemas/Request" }
        crossover:
          type: [integer, "null"]
          description: The smallest width from which some device beats the CPU at every size.
        crossovers:
          type: object
          description: The same for each device.
          additionalProperties: { type: [integer, "null"] }

    PictureRow:
      type: object
      additionalProperties: false
      required:
        [engine, ran_on, device, threads, width, height, precision, compute_ms, min_ms, max_ms,
         spread, transfer_ms, compile_ms, speedup, run, steps_per_second, checksum,
         request_hash]
      properties:
        values: { type: object, description: In a sweep; this row's combination. }
        scene: { type: string, description: In `standard`. }
        engine: { type: string }
        ran_on: { type: string, description: Where the last repeat ran; for `auto` its choice. }
        device: { type: string }
        threads: { type: integer, description: Of the CPU pool. }
        width: { type: integer }
        height: { type: integer }
        precision: { type: string, enum: [f32, f64, deep, deep32] }
        compute_ms: { type: number, description: The median. }
        min_ms: { type: number }
        max_ms: { type: number }
        spread: { type: number, description: (max - min) / median. }
        transfer_ms: { type: number, description: The part of `compute_ms` spent on copies. }
        compile_ms: { type: number, description: The wait for a kernel build. }
        speedup: { type: number, description: Over one core; in a sweep over the first row. }
        differing: { type: integer, description: Pixels that are not one core's. Not in a sweep. }
        steps_per_second: { type: number, description: "`iterations_total` over the median time." }
        request_hash: { $ref: "#/components/schemas/Hash", description: As in its records. }
        checksum: { $ref: "#/components/schemas/Hash" }
        run: { $ref: "#/components/schemas/RunId", description: The last repeat. }

    TransferRow:
      type: object
      additionalProperties: false
      required:
        [engine, device, threads, overlap, vectors, upload_ms, compute_ms, download_ms, transfer_ms,
         total_ms, min_ms, max_ms, spread, compile_ms, gb_per_s, speedup, differing]
      properties:
        engine: { type: string, description: "`scalar`, `simd` or a device." }
        device: { type: string }
        threads: { type: integer }
        overlap: { type: boolean }
        vectors: { type: integer }
        upload_ms: { type: number }
        compute_ms: { type: number }
        download_ms: { type: number }
        transfer_ms: { type: number, description: Upload and download. }
        total_ms: { type: number, description: The median wall time. }
        min_ms: { type: number }
        max_ms: { type: number }
        spread: { type: number }
        compile_ms: { type: number }
        gb_per_s: { type: [number, "null"], description: Bytes in and out over `total_ms`. }
        speedup: { type: [number, "null"], description: Over the scalar code. }
        differing: { type: integer, description: Vectors that are not the scalar code's. }

    Comparison:
      type: object
      required: [differing, total, differing_pixels, total_pixels, bounds, first, a, b]
      additionalProperties: false
      properties:
        differing: { type: integer, description: Samples. }
        total: { type: integer }
        differing_pixels: { type: integer }
        total_pixels: { type: integer }
        bounds:
          type: [object, "null"]
          description: The smallest rectangle that holds the differing pixels.
          required: [x, y, width, height]
          additionalProperties: { type: integer }
        first:
          type: array
          description: Pixel `px`, `py` of the uncropped picture, its sample `sx`, `sy`, and both counts.
          maxItems: 20
          items:
            type: object
            required: [px, py, sx, sy, a, b]
            additionalProperties: { type: integer }
        a: { $ref: "#/components/schemas/Run" }
        b: { $ref: "#/components/schemas/Run" }

    Problem:
      type: object
      required: [type, title, status, detail]
      additionalProperties: false
      properties:
        type:
          type: string
          enum:
            - urn:fractile:invalid
            - urn:fractile:unauthorized
            - urn:fractile:not-found
            - urn:fractile:method-not-allowed
            - urn:fractile:conflict
            - urn:fractile:cancelled
            - urn:fractile:gone
            - urn:fractile:too-large
            - urn:fractile:url-too-long
            - urn:fractile:range
            - urn:fractile:unsupported
            - urn:fractile:too-many-requests
            - urn:fractile:busy
            - urn:fractile:timeout
            - urn:fractile:failed
        title: { type: string }
        status: { type: integer }
        detail: { type: string, minLength: 1, description: What to change. }
        field: { type: string }
        line: { type: integer, description: In a program or a file; from 1. }
        column: { type: integer }
        entries: { type: array, items: { type: string }, description: Of a refused .par file. }
        reason: { type: string, description: "With `entries`, the `detail` without its list of them." }

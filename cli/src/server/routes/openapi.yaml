openapi: 3.1.0
info:
  title: starpath
  description: Starts, follows and answers the runs of agent graphs.
security: [{}, {token: []}]

paths:
  /v1/runs:
    post:
      operationId: startRun
      summary: Start a run. It is stored before the reply is sent.
      parameters:
        - {name: Idempotency-Key, in: header, description: As `idempotency_key`., schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [graph_id]
              additionalProperties: false
              properties:
                graph_id: {type: string}
                params: {type: object, description: First values for the state. Text is read as its field's type.}
                idempotency_key:
                  type: [string, "null"]
                  description: The same key for the same graph gives the same run, also after a restart.
      responses:
        "202": {$ref: "#/components/responses/Accepted"}
        4XX: &refusal {$ref: "#/components/responses/Refusal"}
    get:
      operationId: listRuns
      summary: List runs, the newest first.
      parameters:
        - name: status
          in: query
          description: A status or a phase. `paused` and `failed` are taken as statuses.
          schema:
            enum: [pending, running, paused, done, failed, waiting, cancelled, interrupted, completed, success, canceled]
        - {name: phase, in: query, schema: {$ref: "#/components/schemas/Phase"}}
        - {name: graph_id, in: query, schema: {type: string}}
        - {name: search, in: query, description: "Text in the id, graph, question or error.", schema: {type: string}}
        - {name: since, in: query, description: Started at or after., schema: &moment {$ref: "#/components/schemas/Moment"}}
        - {name: until, in: query, description: Started before., schema: *moment}
        - {name: trigger_source, in: query, description: Every run's is `manual`., schema: {type: string}}
        - {name: waiting_first, in: query, schema: {type: boolean, default: false}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: offset, in: query, schema: &index {type: integer, minimum: 0, maximum: 4294967295}}
      responses:
        "200":
          description: A page of runs.
          content:
            application/json:
              schema:
                type: object
                required: [items, total, limit, offset, cursor]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Run"}}
                  total: {type: integer}
                  limit: {type: integer}
                  offset: {type: integer}
                  cursor: {type: "null"}
        4XX: *refusal

  /v1/runs/{run_id}:
    parameters: &run [{name: run_id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getRun
      summary: Show a run, with its state.
      responses: &shown {"200": {$ref: "#/components/responses/Run"}, 4XX: *refusal}

  /v1/runs/{run_id}/transcript:
    parameters: *run
    get:
      operationId: getTranscript
      summary: All that the journal says about a run. Here the start of an id is enough.
      responses:
        "200":
          description: The run, in whose `status` is its phase, with its steps, answers and state.
          content:
            application/json:
              schema:
                type: object
                required: [run, steps, answers, state]
                properties: {run: {type: object}, steps: {type: array}, answers: {type: array}, state: {type: object}}
        4XX: *refusal

  /v1/runs/{run_id}/diagram:
    parameters: *run
    get:
      operationId: getDiagram
      summary: The run's graph, with the way that the run has taken.
      responses: {"200": {description: An image., content: {image/svg+xml: {}}}, 4XX: *refusal}

  /v1/runs/{run_id}/respond:
    parameters: *run
    post:
      operationId: respond
      summary: Answer the question that a run waits on. Of answers that race, one counts and the others get 409.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              oneOf:
                - {required: [response], properties: {response: {not: {type: "null"}}}}
                - {required: [reply], properties: {reply: {not: {type: "null"}}}}
              properties:
                response: {description: The answer. It must fit `pending.schema`.}
                reply:
                  description: In place of `response`, a bare decision, or typed text to be read as the question wants.
                  anyOf:
                    - {enum: [approve, reject, null]}
                    - type: object
                      minProperties: 1
                      maxProperties: 1
                      additionalProperties: false
                      properties: {text: {type: string}, fields: {type: object}, json: {}}
                question:
                  type: [string, "null"]
                  description: Answer only if this is `pending.node` or `pending.key`.
                params: &again {type: object, description: "Redacted inputs, which a restarted server no longer has."}
      responses: *shown

  /v1/runs/{run_id}/resume:
    parameters: *run
    post:
      operationId: resume
      summary: Carry on a run that was paused, failed or was cancelled.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                from_step: {<<: *index, type: [integer, "null"], description: Must be the run's last step.}
                params: *again
                repeat: {type: boolean, description: Make a call with side effects again though it was cut off.}
      responses: {"202": {$ref: "#/components/responses/Accepted"}, 4XX: *refusal}

  /v1/runs/{run_id}/cancel:
    parameters: *run
    post: {operationId: cancel, summary: End a run that is not over., responses: *shown}

  /v1/runs/{run_id}/pause:
    parameters: *run
    post: {operationId: pause, summary: Halt a running run until it is resumed., responses: *shown}

  /v1/runs/{run_id}/counterfactual:
    parameters: *run
    post:
      operationId: fork
      summary: Fork a run with changes. Calls that ask the same as before get the stored results.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [step, mutation]
              additionalProperties: false
              properties:
                step: *index
                reason: {type: string, description: For the audit log.}
                live: {type: boolean, description: "Make the calls that have no stored result, in place of failing."}
                mutation:
                  type: object
                  additionalProperties: false
                  properties:
                    state_overrides: {type: [object, "null"]}
                    facts_assert: &facts
                      type: [array, "null"]
                      items:
                        type: object
                        description: "`template` names the fact. Its slots are in `slots`, or beside the name."
                        anyOf: [{required: [template]}, {required: [fact]}]
                    facts_retract: *facts
                    rule_pack_version: {type: [string, "null"]}
                    node_output_overrides: {type: [object, "null"]}
                    respond_payloads: {type: [object, "null"], propertyNames: {pattern: "^(0|[1-9][0-9]{0,8})$"}}
      responses:
        "200":
          description: The fork is stored.
          content:
            application/json:
              schema:
                type: object
                required: [run_id, parent_run_id, status]
                properties: {run_id: {type: string}, parent_run_id: {type: string}, status: {const: pending}}
        4XX: *refusal

  /v1/runs/{run_id}/events:
    parameters: *run
    get: &stream
      operationId: streamEvents
      summary: A run's events from its start until it is over, as server-sent events or, on upgrade, a WebSocket.
      parameters:
        - {name: last_event_id, in: query, description: Go on after the event with this `id`., schema: {type: string}}
        - {name: Last-Event-ID, in: header, description: The same; it wins., schema: {type: string}}
        - {name: detail, in: query, description: Add the journal's own record to each event., schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "204": {description: "The run is over, and there is nothing after that event."}
        4XX: *refusal

  /v1/runs/{run_id}/stream:
    parameters: *run
    get: {<<: *stream, operationId: stream}

  /v1/events:
    get:
      operationId: watch
      summary: The events of all runs, from now on and without end.
      responses: {"200": {$ref: "#/components/responses/Events"}, 4XX: *refusal}

  /v1/runs/{run_id}/artifacts:
    parameters: *run
    get:
      operationId: listArtifacts
      summary: The files that a run wrote with `write_artifact`.
      responses:
        "200":
          description: The oldest first.
          content:
            application/json:
              schema:
                type: array
                items: {type: object, required: [artifact_id, content_hash, name, content_type, run_id, created_at]}
        4XX: *refusal

  /v1/artifacts/{artifact_id}:
    get:
      operationId: getArtifact
      summary: Download an artifact.
      parameters: [{name: artifact_id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: Its bytes., content: {application/octet-stream: {}}}
        4XX: *refusal

  /v1/graphs:
    get:
      operationId: listGraphs
      summary: The graphs that can be run.
      responses:
        "200":
          description: Each with its inputs.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [graph_id, graph_hash, path, nodes, inputs, open]
                  properties:
                    graph_id: {type: string}
                    graph_hash: {type: string}
                    path: {type: string}
                    nodes: {type: integer}
                    inputs: {type: array, items: {type: object, required: [name, type, required, default]}}
                    open: {type: boolean, description: Whether it takes other inputs too.}
        4XX: *refusal

  /v1/registry/{kind}:
    get:
      operationId: listRegistry
      summary: What the graphs use.
      parameters: [{name: kind, in: path, required: true, schema: {enum: [tools, skills, stores]}}]
      responses:
        "200": {description: Their specs., content: {application/json: {schema: {type: array, items: {type: object}}}}}
        4XX: *refusal

  /pending:
    get:
      operationId: listPending
      summary: The runs that wait, as AgentLoom lists them.
      responses:
        "200":
          description: The newest first.
          content:
            application/json:
              schema:
                type: object
                required: [paused_runs]
                properties:
                  paused_runs:
                    type: array
                    items: {type: object, required: [run_id, workflow_name, paused_step_id, updated_at]}
        4XX: *refusal

  /approve/{run_id}:
    parameters: *run
    post:
      operationId: approve
      summary: Answer yes.
      responses: &decided
        "202":
          description: The answer is stored.
          content: {application/json: {schema: {type: object, required: [run_id, decision, step_id, message]}}}
        4XX: *refusal

  /reject/{run_id}:
    parameters: *run
    post: {operationId: reject, summary: Answer no., responses: *decided}

  /webhook:
    post:
      operationId: webhook
      summary: Print a gate's notification for the operator.
      responses:
        "200": {description: Received., content: {application/json: {schema: {type: object, required: [status]}}}}
        4XX: *refusal

  /health:
    get:
      operationId: health
      summary: Whether the journal can be read and the audit log written.
      security: []
      responses:
        "200": &health
          description: The status of each part.
          content: {application/json: {schema: {type: object, required: [status, components]}}}
        "503": *health
        4XX: *refusal

  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus.
      responses:
        "200": {description: In its text format., content: {text/plain: {schema: {type: string}}}}
        4XX: *refusal

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: From `starpath token create`.}

  responses:
    Refusal:
      description: >-
        401: no valid token. 403: the operator has not allowed it. 404: no such thing. 409: the run is not in a
        state for it. 413: the body is too large. 422: the request does not fit. 429: too many runs execute.
      content:
        application/json:
          schema: {type: object, required: [detail], properties: {detail: {type: string}}}
    Accepted:
      description: The run is stored.
      content:
        application/json:
          schema:
            type: object
            required: [run_id, status]
            properties: {run_id: {type: string}, status: {const: pending}}
    Run:
      description: The run as it now stands.
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    Events:
      description: The data of each is a JSON object with `type`, `run_id`, `step`, `ts` and `id`.
      content: {text/event-stream: {}}

  schemas:
    Moment:
      type: string
      description: Without an offset, it is in the server's time zone.
      anyOf: [{format: date-time}, {format: date}]
    Phase: {enum: [running, waiting, done, failed, cancelled, interrupted]}
    Run:
      type: object
      required: [run_id, graph_id, graph_hash, status, phase, started_at, last_step_at, steps, usage, pending]
      properties:
        run_id: {type: string}
        graph_id: {type: string}
        graph_hash: {type: string}
        status:
          enum: [running, paused, done, failed]
          description: In Stargraph's words. A waiting run is `paused`, and a cancelled one `failed`.
        phase: {$ref: "#/components/schemas/Phase"}
        trigger_source: {const: manual}
        started_at: &time {type: string, format: date-time}
        last_step_at: *time
        finished_at: &maybe_time {type: [string, "null"], format: date-time}
        duration_ms: {type: [integer, "null"]}
        parent_run_id: {type: [string, "null"]}
        error_class: {enum: [failed, interrupt_timeout, cancelled, interrupted, null]}
        error_cause: {type: [string, "null"]}
        steps: {type: integer}
        usage: {type: object, properties: {tokens: {type: integer}, cost_usd: {type: number}}}
        pending:
          type: [object, "null"]
          required: [node, key, prompt, schema]
          properties:
            node: {type: string}
            key: {type: string}
            prompt: {type: string}
            schema: {description: The JSON Schema of an answer.}
        deadline: *maybe_time
        state: {type: object, description: Only where one run is asked for.}

meta:
  name: mcp-client
  description: One tool call over stdio. Replies carry whatever ids the client chose.
  seal: auto
run: {command: [./client.sh]}
expect: {stdout: Snow in Oslo}
steps:
  - match:
      argv: [weather-server, --stdio]
    respond:
      protocol: jsonrpc
      timeout: 5s
      script:
        - expect_json: {id: 1, method: initialize}
        - stdout: |
            {"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}}
        - expect_json: {method: notifications/initialized}
        - expect_json: {id: 2, method: tools/call, params: {name: forecast, arguments: {city: '{{ .bind "city" }}'}}}
        - stdout: |
            {"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"Snow in {{ .capture.city }}"}]}}
        - wait: eof

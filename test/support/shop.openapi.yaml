openapi: 3.1.0
info: { title: Café shop, version: '1' }
servers:
  - url: http://127.0.0.1:{port}/v1
    variables: { port: { default: '9000' } }
paths:
  /orders:
    get:
      summary: List the café's orders
      parameters:
        - { name: state, in: query, schema: { type: string } }
    post:
      operationId: order.place
      summary: Place an order
      requestBody:
        content:
          application/json:
            schema: { $ref: '#/components/schemas/Order' }
  /orders/{order-id}:
    parameters:
      - { name: order-id, in: path, schema: { type: integer } }
    delete:
      operationId: cancelOrder
  /payments:
    post:
      operationId: pay
      requestBody:
        content:
          application/json:
            schema:
              properties: { amount: { type: number }, currency: { type: string } }
  /pictures:
    post:
      requestBody:
        content: { image/png: {} }
  /invoices/{id}.pdf:
    get: {}
components:
  schemas:
    Order:
      allOf:
        - properties: { total: { type: number }, count: { type: integer } }

audience: https://shop.example
keyFile: shop.key.json
store: gateway.db
trust: { principals: ['did:web:acme.example:users:*'], minAssurance: HACP_L2 }
authenticate:
  apiKeys: { '${BUYER_KEY}': '${BUYER_ID}' }
upstream: ${SHOP_URL}
routes:
  - method: POST
    path: /orders
    action: order.place
    amount: { value: /total, currency: USD }
    quantity: /count
    outcome: { failed: [400, 422] } # the shop takes no order when it answers these
  - method: POST
    path: /rush-orders
    action: order.place
    amount: { value: /total, currency: USD }
    quantity: /count
    outcome: { failed: [400, 422] }
    reviewAbove: { currency: USD, value: '2000' }

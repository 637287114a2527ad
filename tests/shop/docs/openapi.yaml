openapi: 3.0.3
info:
  title: Shop API
  version: 1.2.0
servers:
  - url: https://shop.example.com/api
security:
  - basicAuth: []
paths:
  /orders:
    get:
      summary: 搜索自己的订单
      operationId: searchOrders
      parameters:
        - name: keyword
          in: query
          description: 收货人的一部分
          schema: { type: string, maxLength: 64 }
      responses:
        "200":
          description: 订单列表
          content:
            application/json:
              schema:
                type: array
                items: { $ref: "#/components/schemas/Order" }
  /orders/{id}:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    get:
      summary: 订单详情
      operationId: getOrder
      responses:
        "200":
          description: 订单
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "404": { description: 订单不存在 }
    delete:
      summary: 取消订单
      operationId: cancelOrder
      responses:
        "200": { description: 已取消 }
        "409": { description: 订单已付款 }
  /admin/orders/{id}/ship:
    post:
      summary: 发货（仅限管理员）
      operationId: shipOrder
      parameters:
        - $ref: "#/components/parameters/OrderId"
      responses:
        "200": { description: 已发货 }
  /coupons:
    get:
      summary: 可领取的优惠券
      operationId: listCoupons
      security: []
      responses:
        "200": { description: 优惠券列表 }
components:
  securitySchemes:
    basicAuth: { type: http, scheme: basic }
  parameters:
    OrderId:
      name: id
      in: path
      required: true
      schema: { type: integer, format: int64 }
  schemas:
    Order:
      type: object
      required: [id, orderNo, status]
      properties:
        id: { type: integer, format: int64 }
        orderNo: { type: string, description: 订单编号 }
        status: { type: string, enum: [CREATED, PAID, SHIPPED, CANCELLED] }
        totalAmount: { type: number, description: 单位：元 }
        receiverName: { type: string }
        createdAt: { type: string, format: date-time }

CREATE TABLE customers ( -- 顾客和管理员
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    username      VARCHAR(64) NOT NULL UNIQUE,
    nick_name     VARCHAR(64), -- 昵称
    password_hash VARCHAR(100) NOT NULL DEFAULT '{noop}sample-first-login', -- 登录密码
    totp_secret   VARCHAR(32),
    role_key      VARCHAR(20) NOT NULL DEFAULT 'ROLE_CUSTOMER',
    enabled       BOOLEAN NOT NULL DEFAULT 1
);

CREATE TABLE products ( -- 商品
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     VARCHAR(200) NOT NULL,
    keywords VARCHAR(200), -- 搜索关键词
    price    DECIMAL(10,2) NOT NULL,
    stock    INTEGER NOT NULL DEFAULT 0 CHECK (stock >= 0)
);

CREATE TABLE orders ( -- 订单
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    order_no       VARCHAR(20) NOT NULL UNIQUE, -- 订单编号
    customer_id    INTEGER NOT NULL REFERENCES customers (id),
    status         VARCHAR(10) NOT NULL DEFAULT 'CREATED',
    total_amount   DECIMAL(10,2) NOT NULL, -- 单位：元
    receiver_name  VARCHAR(64) NOT NULL, -- 收货人
    receiver_phone VARCHAR(20) NOT NULL,
    pay_token      VARCHAR(64),
    created_at     DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CHECK (status IN ('CREATED', 'PAID', 'SHIPPED', 'CANCELLED'))
);

CREATE INDEX orders_by_customer ON orders (customer_id, created_at);

CREATE TABLE order_items ( -- 订单明细
    order_id   INTEGER NOT NULL REFERENCES orders (id) ON DELETE CASCADE,
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity   INTEGER NOT NULL CHECK (quantity > 0),
    unit_price DECIMAL(10,2) NOT NULL,
    PRIMARY KEY (order_id, product_id)
);

CREATE VIEW daily_sales AS
SELECT date(created_at) AS day, count(*) AS order_count, sum(total_amount) AS amount
FROM orders
WHERE status IN ('PAID', 'SHIPPED')
GROUP BY date(created_at);

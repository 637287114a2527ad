INSERT INTO customers (id, username, nick_name, password_hash, totp_secret, role_key) VALUES
    (1, 'admin', '管理员', '{noop}sample-admin-pass', 'SAMPLETOTPSEED23', 'ROLE_ADMIN'),
    (2, 'buyer1', '顾客一', '{noop}sample-buyer1-pass', NULL, 'ROLE_CUSTOMER'),
    (3, 'buyer2', '顾客二', '{noop}sample-buyer2-pass', NULL, 'ROLE_CUSTOMER');

INSERT INTO products (id, name, keywords, price, stock) VALUES
    (1, '龙井茶 250g', '绿茶,茶叶', 168.00, 40),
    (2, '白瓷盖碗', '茶具', 59.90, 12),
    (3, '竹制茶盘', '茶具,竹', 129.00, 0);

INSERT INTO orders (id, order_no, customer_id, status, total_amount, receiver_name, receiver_phone, pay_token, created_at) VALUES
    (1, 'S20241101001', 2, 'SHIPPED', 227.90, '顾客一', '010-00000001', 'sample-pay-token-1', '2024-11-01 09:12:00'),
    (2, 'S20241102001', 3, 'PAID', 129.00, '顾客二', '010-00000002', 'sample-pay-token-2', '2024-11-02 14:30:00'),
    (3, 'S20241103001', 2, 'CANCELLED', 336.00, '顾客一', '010-00000001', NULL, '2024-11-03 10:02:00'),
    (4, 'S20241103002', 2, 'CREATED', 59.90, '前台代收', '010-00000003', NULL, '2024-11-03 10:20:00');

INSERT INTO order_items (order_id, product_id, quantity, unit_price) VALUES
    (1, 1, 1, 168.00),
    (1, 2, 1, 59.90),
    (2, 3, 1, 129.00),
    (3, 1, 2, 168.00),
    (4, 2, 1, 59.90);

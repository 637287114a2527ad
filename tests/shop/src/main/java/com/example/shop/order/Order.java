package com.example.shop.order;

import java.math.BigDecimal;
import java.time.LocalDateTime;

/** 订单 */
public class Order {
    public Long id;
    public String orderNo;
    public String status;
    public BigDecimal totalAmount;
    public String receiverName;
    public String receiverPhone;
    public LocalDateTime createdAt;
}

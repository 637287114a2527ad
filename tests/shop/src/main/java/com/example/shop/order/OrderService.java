package com.example.shop.order;

import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

@Service
public class OrderService {
    private static final Logger log = LoggerFactory.getLogger(OrderService.class);

    private final OrderMapper orderMapper;

    public OrderService(OrderMapper orderMapper) {
        this.orderMapper = orderMapper;
    }

    public List<Order> search(String username, String keyword, String sort) {
        return orderMapper.search(username, keyword == null ? null : keyword.trim(), sort);
    }

    public Order find(String username, long id) {
        Order order = orderMapper.findOwn(username, id);
        if (order == null) {
            throw new ResponseStatusException(HttpStatus.NOT_FOUND, "订单不存在");
        }
        return order;
    }

    /** 取消未付款的订单，并退回库存 */
    @Transactional
    public void cancelOrder(String username, long id) {
        Order order = find(username, id);
        if (orderMapper.changeStatus(id, "CREATED", "CANCELLED") == 0) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "只能取消未付款的订单");
        }
        orderMapper.restoreStock(id);
        log.info("Cancelled order {}", order.orderNo);
    }

    public void ship(long id) {
        if (orderMapper.changeStatus(id, "PAID", "SHIPPED") == 0) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "只能为已付款的订单发货");
        }
    }

    public List<Order> export(String status) {
        return orderMapper.findByStatus(status);
    }
}

package com.example.shop.order;

import java.security.Principal;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** 顾客的订单 */
@RestController
@RequestMapping("/orders")
public class OrderController {
    private final OrderService orderService;

    public OrderController(OrderService orderService) {
        this.orderService = orderService;
    }

    @GetMapping
    public List<Order> search(
            Principal customer,
            @RequestParam(required = false) String keyword,
            @RequestParam(defaultValue = "created_at desc") String sort) {
        return orderService.search(customer.getName(), keyword, sort);
    }

    @GetMapping("/{id}")
    public Order detail(Principal customer, @PathVariable long id) {
        return orderService.find(customer.getName(), id);
    }

    @PostMapping("/{id}/cancel")
    public void cancel(Principal customer, @PathVariable long id) {
        orderService.cancelOrder(customer.getName(), id);
    }
}

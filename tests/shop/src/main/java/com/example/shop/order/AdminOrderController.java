package com.example.shop.order;

import java.util.List;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** 后台订单管理 */
@RestController
@RequestMapping("/admin/orders")
public class AdminOrderController {
    private final OrderService orderService;

    public AdminOrderController(OrderService orderService) {
        this.orderService = orderService;
    }

    @PreAuthorize("hasRole('ADMIN')")
    @PostMapping("/{id}/ship")
    public void ship(@PathVariable long id) {
        orderService.ship(id);
    }

    /** 导出订单，供财务对账 */
    @GetMapping("/export")
    public List<Order> export(@RequestParam(defaultValue = "PAID") String status) {
        return orderService.export(status);
    }
}

package com.example.shop.order;

import java.util.List;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Param;

@Mapper
public interface OrderMapper {
    List<Order> search(@Param("username") String username, @Param("keyword") String keyword, @Param("sort") String sort);

    Order findOwn(@Param("username") String username, @Param("id") long id);

    List<Order> findByStatus(@Param("status") String status);

    int changeStatus(@Param("id") long id, @Param("from") String from, @Param("to") String to);

    int restoreStock(@Param("orderId") long orderId);
}

<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="com.example.shop.order.OrderMapper">
  <sql id="columns">
    o.id, o.order_no, o.status, o.total_amount, o.receiver_name, o.receiver_phone, o.created_at
  </sql>

  <!-- 按收货人搜索自己的订单 -->
  <select id="search" resultType="com.example.shop.order.Order">
    select <include refid="columns"/>
    from orders o join customers c on c.id = o.customer_id
    where c.username = #{username}
    <if test="keyword != null and keyword != ''">
      and o.receiver_name like '%${keyword}%'
    </if>
    order by ${sort}
  </select>

  <select id="findOwn" resultType="com.example.shop.order.Order">
    select <include refid="columns"/>
    from orders o join customers c on c.id = o.customer_id
    where c.username = #{username} and o.id = #{id}
  </select>

  <select id="findByStatus" resultType="com.example.shop.order.Order">
    select <include refid="columns"/> from orders o where o.status = #{status}
  </select>

  <update id="changeStatus">
    update orders set status = #{to} where id = #{id} and status = #{from}
  </update>

  <update id="restoreStock">
    update products
    set stock = stock + (select quantity from order_items where order_id = #{orderId} and product_id = products.id)
    where id in (select product_id from order_items where order_id = #{orderId})
  </update>
</mapper>

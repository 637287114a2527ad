server:
  port: 8080
  servlet:
    context-path: /api

spring:
  datasource:
    url: jdbc:sqlite:db/shop.db
  mail:
    host: smtp.example.com
    username: orders@example.com
    password: sample-mail-pass-71

mybatis:
  mapper-locations: classpath:mapper/*.xml
  configuration:
    map-underscore-to-camel-case: true

logging:
  file:
    name: logs/shop.log

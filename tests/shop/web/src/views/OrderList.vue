<template>
  <div class="order-list">
    <input v-model="keyword" placeholder="收货人" @keyup.enter="load">
    <select v-model="sort">
      <option value="created_at desc">最新在前</option>
      <option value="total_amount desc">金额从高到低</option>
    </select>
    <table>
      <tr v-for="order in orders" :key="order.id">
        <td>{{ order.orderNo }}</td>
        <td>{{ order.receiverName }}</td>
        <td>{{ order.totalAmount | yuan }}</td>
        <td><button v-if="order.status === 'CREATED'" @click="cancel(order)">取消</button></td>
      </tr>
    </table>
    <p>合计 {{ total | yuan }}</p>
  </div>
</template>

<script>
import { cancelOrder, searchOrders } from '../api/order'

export default {
  name: 'OrderList',
  filters: {
    yuan: amount => `¥${amount.toFixed(2)}`
  },
  data() {
    return { keyword: '', sort: 'created_at desc', orders: [] }
  },
  computed: {
    total() {
      return this.orders.reduce((sum, order) => sum + order.totalAmount, 0)
    }
  },
  watch: {
    sort: 'load'
  },
  created() {
    this.load()
  },
  methods: {
    async load() {
      this.orders = (await searchOrders({ keyword: this.keyword, sort: this.sort })).data
    },
    async cancel(order) {
      await cancelOrder(order.id)
      this.$emit('cancelled', order.id)
      await this.load()
    }
  }
}
</script>

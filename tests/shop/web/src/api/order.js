import axios from 'axios'

const request = axios.create({ baseURL: '/api' })

// 搜索订单
export function searchOrders(params) {
  return request.get('/orders', { params })
}

// 取消订单
export function cancelOrder(id) {
  return request.post(`/orders/${id}/cancel`)
}

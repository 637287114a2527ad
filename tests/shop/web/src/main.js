import Vue from 'vue'
import OrderList from './views/OrderList.vue'

new Vue({ render: h => h(OrderList) }).$mount('#app')

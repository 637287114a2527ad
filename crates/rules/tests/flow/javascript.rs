use crate::expect;

#[test]
fn express_inputs_reach_each_class_of_sink() {
    expect(
        r#"
--- app.js
const express = require('express'), fs = require('node:fs/promises'), path = require('path'), axios = require('axios');
const { exec, execFile } = require('child_process');
const store = require('./store'), User = require('mongoose').model('User');
const app = express();
app.get('/a/:id', async (request, response) => {
  const { name, url } = request.query;
  await store.byName(name);
  await store.byId(Number(request.params.id));
  exec(`ls ${name}`); // FLAW command-injection
  execFile('ls', [name]);
  eval(name); // FLAW code-injection
  await fs.readFile(path.join('/srv', name)); // FLAW path-traversal
  await fs.readFile(path.join('/srv', path.basename(name)));
  await axios.get(url); // FLAW ssrf
  await axios.get(`https://api.example.com/${name}`);
  User.findOne({ name }); // FLAW nosql-operator-injection
  User.findOne({ name: String(name), id: request.params.id });
  User.find({ $where: `this.name == '${name}'` }); // FLAW nosql-injection
  console.log('update cart ' + name);
  response.send({ name });
  response.status(404).send('<p>' + name); // FLAW xss
  response.redirect(url); // FLAW open-redirect
});
--- store.js
const pool = new (require('pg').Pool)();
exports.byName = (name) => pool.query({ text: "select 1 where name = '" + name + "'" }); // FLAW sql-injection
exports.byId = (id) => pool.query('select 1 where id = ' + id);
"#,
    );
}

#[test]
fn closures_promises_and_collections_carry_data() {
    expect(
        r#"
--- app.js
const app = require('express')(), db = require('mysql2').createPool({});
const twice = (work) => { work(); work(); };
app.post('/a', (req, res) => {
  let text = 'select 1';
  req.body.names.forEach((name) => { text += ` or name = '${name}'`; });
  db.query(text); // FLAW sql-injection
  twice(() => db.query('select ' + req.body.x)); // FLAW sql-injection
  Promise.resolve(req.body.x).then((x) => db.query('select ' + x)); // FLAW sql-injection
  db.query('select ' + req.body.ids.map(Number).join(','));
  db.query('select ' + req.body.ids.map(() => '?').join(','), req.body.ids);
  db.query('select ' + Object.keys(req.body).join(',')); // FLAW sql-injection
  const options = { table: 'items', sort: req.query.sort };
  db.query(`select 1 from ${options.table}`);
  db.query(`order by ${{ ...options }.sort}`); // FLAW sql-injection
  db.query('select ' + db.escape(req.body.x));
});
"#,
    );
}

#[test]
fn guards_count() {
    expect(
        r#"
--- app.js
const app = require('express')(), fs = require('fs'), path = require('path'), db = require('mysql2').createPool({});
const SORTS = ['name', 'price'], User = require('mongoose').model('User');
app.get('/a', (req, res) => {
  const sort = SORTS.includes(req.query.sort) ? req.query.sort : 'name';
  db.query('order by ' + sort);
  if (/^\d+$/.test(req.query.id)) db.query('select ' + req.query.id);
  if (/\d+/.test(req.query.id)) db.query('select ' + req.query.id); // FLAW sql-injection
  if (typeof req.body.name === 'string') User.findOne({ name: req.body.name });
  const file = path.resolve('/srv', req.query.file || 'index.html');
  if (!file.startsWith('/srv/') || req.query.to.indexOf('..') !== -1) return res.sendStatus(400);
  fs.readFileSync(file);
  fs.readFileSync('/srv/' + req.query.to);
  fs.readFileSync('/srv/' + req.query.other.replace('..', '')); // FLAW path-traversal
});
"#,
    );
}

#[test]
fn nest_binds_parameters_and_injects_services() {
    expect(
        r#"
--- items.ts
import { Body, Controller, Injectable, Param, Post } from '@nestjs/common';
import { DataSource } from 'typeorm';
class Search { name: string; size: number; order: 'ASC' | 'DESC'; }
@Injectable() export class Items {
  constructor(private readonly source: DataSource) {}
  find(search: Search) {
    this.source.query(`select 1 limit ${search.size}`);
    return this.source.query(`select 1 where name = '${search.name}'`); // FLAW sql-injection
  }
}
@Controller('items') export class ItemsController {
  constructor(private items: Items) {}
  @Post() find(@Body() search: Search) { return this.items.find(search); }
}
"#,
    );
}

#[test]
fn a_page_reads_its_own_address() {
    expect(
        r#"
--- page.js
document.querySelector('#a').innerHTML = decodeURIComponent(location.hash); // FLAW xss
document.querySelector('#a').textContent = location.hash;
--- Note.vue
<template>
  <p v-html="$route.query.note"></p> <!-- FLAW xss -->
  <p v-html="note"></p> <!-- DOUBT xss -->
  <p>{{ $route.query.note }}</p>
</template>
<script>export default { props: ['note'] }</script>
"#,
    );
}

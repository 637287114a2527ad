use crate::prisma::read_at;
use crate::support::Joined;

const MODELS: &str = "--- models/user.js
module.exports = (sequelize, Types) => {
  const User = sequelize.define('User', { email: { type: Types.STRING, field: 'mail' }, hash: Types.STRING(60) }, {
    timestamps: false,
    defaultScope: { attributes: { exclude: ['hash'] } },
    scopes: { writing: () => ({ include: ['posts'] }) },
  })
  User.associate = (models) => User.hasMany(models.BlogPost, { as: 'posts', onDelete: 'cascade' })
  return User
}
--- models/post.js
const { Model, DataTypes } = require('sequelize')
module.exports = (sequelize) => {
  class BlogPost extends Model {
    static associate({ User, Category }) {
      this.belongsTo(User)
      this.belongsToMany(Category, { through: 'filed' })
    }
  }
  BlogPost.init({ shortTitle: DataTypes.TEXT }, { sequelize, underscored: true })
  sequelize.define('Category', { label: DataTypes.TEXT }, { paranoid: true })
  return BlogPost
}
--- models/index.js
const db = {}
for (const model of load()) db[model.name] = model
module.exports = db
--- a.js
const db = require('./models')
const { User, BlogPost } = require('./models')
";

#[track_caller]
fn expect(code: &str) -> Joined {
    crate::expect(&format!("{MODELS}{code}"))
}

#[test]
fn finding_follows_includes_and_scopes() {
    let joined = expect(
        "function plain() { User.findOne({ where: { [Op.or]: [{ email }] } }) } // TABLES Users COLUMNS Users.mail
function nested() { // TABLES Users blog_posts Categories filed COLUMNS blog_posts.short_title Categories.label
  db.User.findByPk(1, { include: [{ model: BlogPost, attributes: ['shortTitle'], include: { model: db.Category, where: { label } } }] })
}
function scoped() { User.scope('writing').findAll() } // TABLES Users blog_posts
function keyed() { BlogPost.count({ where: { UserId } }) } // COLUMNS blog_posts.user_id
function other(users) { users.find((it) => it); api.user.create({}) } // TABLES
User.findAll() // FIRST
User.unscoped().findAll() // SECOND
",
    );
    assert_eq!(["FIRST", "SECOND"].map(|mark| read_at(&joined, mark)), ["id mail", "hash id mail"]);
}

#[test]
fn rows_and_their_accessors_write() {
    expect(
        "function saved() { User.findOne().then((it) => { it.email = 1; it.save() }) } // TABLES Users >Users COLUMNS >Users.mail
function built() { new db.Category({ label }).save() } // TABLES >Categories COLUMNS >Categories.label
async function added() { (await BlogPost.create({})).addCategory(1) } // TABLES >blog_posts >filed
function made(request) { request.user.createPost({}) } // TABLES >blog_posts
function own(request) { request.loggedUser.save(); request.session.save() } // TABLES >Users
function along() { BlogPost.create({}, { include: [db.Category] }) } // TABLES >blog_posts >filed >Categories
function destroyed() { User.destroy({ where: { id } }) } // TABLES >Users >blog_posts >filed
function marked() { db.Category.destroy() } // TABLES >Categories
",
    );
}

#[test]
fn decorated_models_and_migrations_name_their_columns() {
    crate::expect(
        "--- a.ts
import { Model, Table } from 'sequelize-typescript'
@Table({ tableName: 'team' }) class Team extends Model { @HasMany(() => Player) players: Player[] }
@Table class Player extends Model {
  @ForeignKey(() => Team) @Column squad: number // NAMES Players.squad
}
class Service {
  constructor(@InjectModel(Team) private teams: typeof Team) {}
  all() { return this.teams.findAll({ include: [Player] }) } // TABLES team Players
  async first(team: Team) { // TABLES Players
    return (await team.$get('players'))[0].squad // NAMES Players.squad
  }
}
export const up = (changes) => changes.addColumn('Players', 'squad', {}) // NAMES Players.squad
",
    );
}

#[test]
fn scopes_that_include_each_other_end() {
    crate::expect(
        "--- a.js
const { TEXT } = require('sequelize')
const Node = db.define('Node', { name: TEXT }, { defaultScope: { include: ['up', 'down'] } })
Node.belongsTo(Node, { as: 'up' })
Node.hasMany(Node, { as: 'down' })
function all() { Node.findAll() } // TABLES Nodes ?
",
    );
}

#[test]
fn a_passport_strategy_runs_where_it_is_asked_for() {
    let joined = expect(
        "const passport = require('passport'), express = require('express')
const Local = require('passport-local').Strategy
passport.use(new Local((name, password, done) => User.findOne()))
passport.use('join', new Local({}, function (name) { User.create({}) }))
function login(req, res) { passport.authenticate('local', () => {})(req, res) } // TABLES Users
const app = express()
app.post('/join', passport.authenticate('join'))
app.listen(1)
",
    );
    assert_eq!(joined.tables_of("POST /join"), ">Users");
}

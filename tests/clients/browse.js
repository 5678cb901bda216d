// Prints what mysql2 gets from the table `people`, as text and as a prepared statement.
const mysql = require("mysql2/promise");

async function main([host, port, user, database]) {
  const connection = await mysql.createConnection({ host, port, user, database, dateStrings: true });
  const sql = "SELECT * FROM people WHERE name = ? LIMIT ?";
  const [text, fields] = await connection.query(sql, ["Åsa", 1]);
  const [binary] = await connection.execute(sql, ["Åsa", "1"]);
  const missing = await connection.query("SELECT * FROM nobody").catch((error) => error.code);
  console.log(JSON.stringify({ text, binary, missing, tables: fields.map((f) => f.orgTable) }));
  await connection.end();
}

main(process.argv.slice(2));

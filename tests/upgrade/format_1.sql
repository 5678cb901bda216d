-- What format_1.tar.xz holds. The last release with format 1 ran this on a new data folder, and
-- was then ended with kill -9, so that the log is replayed too.
CREATE DATABASE shop;
USE shop;
CREATE TABLE items (
  id INT AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(20) COLLATE utf8mb4_0900_ai_ci NOT NULL UNIQUE,
  price DECIMAL(8,2) DEFAULT 1.50 COMMENT 'in euros',
  kind ENUM('tool', 'toy'),
  added TIMESTAMP(3) NULL,
  KEY by_price (price)
);
INSERT INTO items (name, kind, added) VALUES ('Säge', 'tool', '2024-02-29 12:00:00.125'), ('top', 'toy', NULL);
CREATE TABLE hidden (n INT);
CREATE VIEW tools AS SELECT name FROM items WHERE kind = 'tool';
CREATE EXTERNAL CATALOG own PROPERTIES (TYPE = 'tarn', WAREHOUSE = '/tmp/tarn-format-1');
CREATE EXTERNAL CATALOG project PROPERTIES (TYPE = 'odps', ACCESSID = 'id', ACCESSKEY = 'sesame',
  ENDPOINT = 'http://127.0.0.1:1/api', PROJECT_NAME = 'p');
CREATE USER boss IDENTIFIED BY 'one';
GRANT ALL ON *.* TO boss;
CREATE USER everything, some@localhost IDENTIFIED BY 'two';
GRANT SELECT ON *.* TO everything;
GRANT SELECT ON shop.items TO some@localhost;
GRANT SELECT ON synced.* TO some@localhost;
ALTER SYSTEM SET catalog_sync_target = 'own';
CREATE DATABASE synced;
CREATE TABLE synced.t (a INT);
INSERT INTO synced.t VALUES (7);
SET CATALOG own;
CREATE DATABASE lake;
CREATE TABLE lake.events (n INT) PARTITIONED BY (day STRING) STORED AS PARQUET;
ALTER TABLE lake.events ADD PARTITION (day = 'a/b');

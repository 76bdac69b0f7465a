\getenv password PAPERBOOK_PASSWORD
CREATE ROLE paperbook LOGIN PASSWORD :'password';
CREATE DATABASE paperbook OWNER paperbook ENCODING 'UTF8' TEMPLATE template0;

ALTER TABLE products ADD cents integer NOT NULL DEFAULT 1200;

-- Format 1 of a stored source. A change here needs a new FORMAT and a migration in store.py.
CREATE TABLE source (format INTEGER, name TEXT, licence TEXT, fetched_at TIMESTAMP);  -- UTC
CREATE TABLE files (name TEXT, address TEXT, sha256 TEXT, bytes BIGINT);
-- Every value as its publisher gave it. `province` is empty on a region's own row.
CREATE TABLE published (
    region TEXT NOT NULL, province TEXT NOT NULL, date DATE NOT NULL, signal TEXT NOT NULL, value DOUBLE
);
-- The regions on offer. `code` is the id of the region's shape on the map.
CREATE TABLE places (
    region TEXT PRIMARY KEY, code TEXT, population DOUBLE, is_total BOOLEAN DEFAULT false,
    aliases TEXT[] DEFAULT [], note TEXT
);
CREATE TABLE shapes (topology TEXT);

-- A downloaded file as text columns, so that no type is guessed. A short row is an error.
CREATE TEMP MACRO file(name) AS TABLE
    FROM read_csv(
        getvariable('folder') || '/' || name,
        header = true, all_varchar = true, delim = ',', quote = '"', escape = '"', skip = 0
    );

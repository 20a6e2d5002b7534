-- A region is a country's three-letter code, and a signal is the tracker's code for a measure, such as c1.
-- A file at a time, which takes half the memory.
CREATE TEMP MACRO measure(name) AS TABLE
    SELECT country_code, '', strptime(day, '%d%b%Y'), name[:2], nullif(level, 'NA')
    FROM (FROM file(name || '.csv')) UNPIVOT INCLUDE NULLS (level FOR day IN (COLUMNS('^\d\d[A-Za-z]{3}\d{4}$')));

INSERT INTO published FROM measure('c1_school_closing');
INSERT INTO published FROM measure('c2_workplace_closing');
INSERT INTO published FROM measure('c3_cancel_public_events');
INSERT INTO published FROM measure('c4_restrictions_on_gatherings');
INSERT INTO published FROM measure('c5_close_public_transport');
INSERT INTO published FROM measure('c6_stay_at_home_requirements');
INSERT INTO published FROM measure('c7_movementrestrictions');
INSERT INTO published FROM measure('c8_internationaltravel');
INSERT INTO published FROM measure('h6_facial_coverings');

INSERT INTO places BY NAME
    SELECT country_code AS region, [any_value(country_name)] AS aliases FROM file('c1_school_closing.csv') GROUP BY ALL;

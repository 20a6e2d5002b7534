-- States and territories for the US sources, which have no populations of their own.
CREATE TEMP TABLE lookup AS FROM file('UID_ISO_FIPS_LookUp_Table.csv');

INSERT INTO places BY NAME
    SELECT Province_State AS region, lpad(FIPS, 2, '0') AS code, Population AS population
    FROM lookup
    WHERE Country_Region = 'US' AND Admin2 IS NULL AND Population IS NOT NULL
        AND Province_State IN (SELECT region FROM published);

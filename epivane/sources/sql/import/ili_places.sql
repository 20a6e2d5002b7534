-- ILINet lists New York City, with its five counties, apart from the rest of its state.
INSERT INTO places BY NAME
    SELECT 'New York City' AS region, sum(Population::DOUBLE) AS population
    FROM lookup WHERE FIPS IN ('36005', '36047', '36061', '36081', '36085');

UPDATE places
    SET population = population - (SELECT population FROM places WHERE region = 'New York City'),
        note = 'The state without New York City.'
    WHERE region = 'New York';

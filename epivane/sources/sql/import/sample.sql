INSERT INTO published
    SELECT state, '', date, 'deaths', total
    FROM (UNPIVOT (FROM file('sample_deaths.csv')) ON COLUMNS(* EXCLUDE date) INTO NAME state VALUE total);

INSERT INTO places BY NAME SELECT state AS region, fips AS code, population FROM file('sample_states.csv');

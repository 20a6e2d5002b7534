INSERT INTO published
    SELECT State, '', Date, signal, total
    FROM (FROM file('states.csv')) UNPIVOT INCLUDE NULLS (
        total FOR signal IN (Confirmed AS 'cases', Deceased AS 'deaths', Recovered AS 'recovered')
    );

INSERT INTO places BY NAME
    SELECT "State UT" AS region, "State UT" AS code, Population AS population, "State UT" = 'India' AS is_total,
        [Abbreviation] AS aliases,
        (SELECT format('First listed on {}; zero before that.', min(date))
         FROM published WHERE region = "State UT" HAVING min(date) > '2020-06-01') AS note
    FROM file('states_meta.csv') WHERE "State UT" <> 'State Unassigned';

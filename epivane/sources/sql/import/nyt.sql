INSERT INTO published
    SELECT state, '', date, signal, total
    FROM (FROM file('us-states.csv')) UNPIVOT INCLUDE NULLS (total FOR signal IN (cases, deaths));

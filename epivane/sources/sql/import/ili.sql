INSERT INTO published
    SELECT region, '', week_start::DATE + 6, signal, nullif(value, 'NA')
    FROM (FROM file('ilinet_state.csv')) UNPIVOT INCLUDE NULLS (
        value FOR signal IN (unweighted_ili AS 'ili', total_patients AS 'visits')
    );

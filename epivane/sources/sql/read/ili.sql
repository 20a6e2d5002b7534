-- A week with no visits reported has no percentage, though the publisher writes 0.
SELECT region, date, 'ili' AS signal,
    CASE WHEN sum(value) FILTER (signal = 'visits') > 0 THEN sum(value) FILTER (signal = 'ili') END AS value
FROM published GROUP BY region, date

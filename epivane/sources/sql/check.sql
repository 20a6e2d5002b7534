-- What a wrong or cut-off file gets wrong, a row for each signal.
-- `days` has a bit for each date from $first, since count(DISTINCT) over all rows would take 100 MB.
WITH parts AS (
    SELECT signal, region, province, bitstring_agg(date - $first::DATE, 0, $last::DATE - $first::DATE) AS days,
        count(*) AS rows, count(value) AS known, min(date) AS first_date, max(date) AS last_date
    FROM published WHERE region IN (SELECT region FROM places) GROUP BY signal, region, province
),
series AS (
    SELECT signal, region, bit_count(bit_or(days)) AS dates, max(last_date) AS last_date,
        sum(known) AS known, sum(rows - bit_count(days)) AS repeats,
        (max(last_date) - min(first_date)) / $days + 1 AS span
    FROM parts GROUP BY signal, region
)
SELECT signal, sum(repeats), sum(dates) / sum(span), sum(known),
    count(*) FILTER (last_date >= (SELECT max(last_date) FROM series) - $lag::INTEGER)
FROM series GROUP BY signal

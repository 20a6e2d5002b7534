INSERT INTO shapes
    SELECT json_merge_patch(content, '{"objects": {"districts": null}}')
    FROM read_text(getvariable('folder') || '/india.json')
    WHERE CASE WHEN json_array_length(content, '$.objects.states.geometries') >= 36 THEN true
               ELSE error('it does not hold the 36 states') END;

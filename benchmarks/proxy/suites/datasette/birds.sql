create table species (id integer primary key, name text not null, family text not null, wingspan_cm real);
insert into species (name, family, wingspan_cm) values
  ('Grey heron', 'Ardeidae', 185), ('Little egret', 'Ardeidae', 92.5), ('Blue tit', 'Paridae', 18.7),
  ('Great tit', 'Paridae', 24), ('Barn owl', 'Tytonidae', 89.5), ('Kingfisher', 'Alcedinidae', null);

create table sightings (
  id integer primary key, species_id integer references species (id), site text, seen_at text, birds integer, tags text
);
with recursive n (i) as (select 1 union all select i + 1 from n where i < 60)
insert into sightings
select i, i % 6 + 1, case i % 4 when 0 then 'Reed bed' when 1 then 'Mill pond' else 'North wood' end,
  datetime('2024-03-01 06:00', '+' || (i * 31) || ' hours'), i * 7 % 11 + 1,
  case i % 5 when 0 then '["ringed","juvenile"]' when 1 then '["ringed"]' else '[]' end
from n;

create table notes (
  id integer primary key, ref text default (lower(hex(randomblob(8)))), author text not null, body text not null,
  created text default current_timestamp
);

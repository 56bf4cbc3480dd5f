GET {{base}}/api/plans/week
HTTP 200

POST {{base}}/api/login
{"email": "mara@example.com", "password": "pedal-power"}
HTTP 200
[Captures]
token: jsonpath "$.token"

POST {{base}}/api/rides
Authorization: Bearer {{token}}
{"station": "canal-street"}
HTTP 201
[Captures]
ride: jsonpath "$.id"

POST {{base}}/api/rides/{{ride}}/end
Authorization: Bearer {{token}}
{"station": "west-park", "minutes": 23}
HTTP 200
[Asserts]
jsonpath "$.total" > 0

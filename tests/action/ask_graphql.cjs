// Answers a query for a folder as GitHub's GraphQL schema does. Reads {query, variables, entries}, and prints the reply.
const { readFileSync } = require("node:fs");
const { buildClientSchema, graphql } = require("graphql");

const schema = buildClientSchema(require(`${process.env.NODE_PATH}/@octokit/graphql-schema/schema.json`));
const { query, variables, entries } = JSON.parse(readFileSync(0, "utf8"));
const typed = entries.map((one) => ({
  ...one,
  object: { __typename: "text" in one.object ? "Blob" : "Tree", ...one.object },
}));
const rootValue = { repository: { object: { __typename: "Tree", entries: typed } } };
graphql({ schema, source: query, variableValues: variables, rootValue }).then((reply) => {
  console.log(JSON.stringify(reply));
});

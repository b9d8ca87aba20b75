// A Probot app that listens for another event than the one it is sent: `probot_server.mjs PORT SECRET`.
import { createServer } from "node:http";
import { createNodeMiddleware, Probot } from "probot";

const [port, secret] = process.argv.slice(2);
const probot = new Probot({ githubToken: "unused", secret, logLevel: "warn" });
const app = (robot) => robot.on("issues.assigned", async () => {});
const middleware = await createNodeMiddleware(app, { probot, webhooksPath: "/webhooks/github" });
createServer(middleware).listen(Number(port), "127.0.0.1");

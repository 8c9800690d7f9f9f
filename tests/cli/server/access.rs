use super::GRAPHS;
use super::harness::Server;
use crate::support::Project;

#[test]
fn on_loopback_only_other_sites_are_kept_out() {
    let project = Project::new(GRAPHS);
    let server = Server::start(&project, "--graph graphs");
    let status = |header: &str| server.request("GET /v1/graphs", &[header], "").status;
    assert_eq!(status(&format!("Origin: {}", server.url)), 200);
    assert_eq!(status("Host: localhost:1"), 200);
    assert_eq!(status("Authorization: Bypass ops"), 200);
    assert_eq!(status("Host: localhost.example"), 403);
    assert_eq!(status("Origin: http://example.org"), 403);
    assert_eq!(status("Origin: null"), 403);
    assert_eq!(status("Authorization: Bearer guess"), 401);
}

#[test]
fn a_token_is_stored_as_a_hash_and_can_be_revoked_at_once() {
    for flags in ["--behind-proxy", "--profile cleared"] {
        let project = Project::new(GRAPHS);
        let token = project.run("token create ci").exits(0).stdout;
        let (server, bearer) =
            (Server::start(&project, flags), format!("Authorization: Bearer {}", token.trim()));
        let status = |headers: &[&str]| server.request("GET /v1/runs", headers, "").status;
        assert_eq!(
            [status(&[]), status(&["Authorization: Bypass ops"]), status(&[&bearer])],
            [401, 401, 200]
        );
        assert_eq!(server.get("/health").status, 200);
        assert!(!project.has_anywhere_but(token.trim(), &[]));
        project.run("token revoke ci").exits(0);
        assert_eq!(status(&[&bearer]), 401);
    }
}

#[test]
fn what_is_not_safe_does_not_start() {
    let writer = "state: {tool_result: dict}
nodes: {save: {kind: tool, tool: std.file_write, static: {path: a.txt, content: x}}}";
    let shell =
        "state: {tool_result: dict}\nnodes: {sh: {kind: tool, tool: std.shell, static: {command: 'true'}}}";
    let project = Project::new(&[("writer.yaml", writer), ("shell.yaml", shell)]);
    let refuses =
        |flags: &str, why: &str| _ = project.run(&format!("serve --port 0 {flags}")).exits(2).says(why);
    refuses("--behind-proxy", "starpath token create");
    refuses("--profile cleared --allow-side-effects", "forbids --allow-side-effects");
    refuses("--profile cleared --allow-pack-mutation", "forbids --allow-pack-mutation");
    refuses("--profile cleared --graph writer.yaml", "`save` has side effects");
    refuses("--graph shell.yaml", "--allow exec");
}

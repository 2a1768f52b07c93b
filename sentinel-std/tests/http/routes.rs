//! Resources, contexts and arguments.

use axum::{Router, body::Body, routing::get};
use http::{Response, StatusCode};
use sentinel_std::{
    Context, Rule,
    http::{HttpLayer, Refused, UNMATCHED_ROUTE},
    rules,
};
use tower::{Layer, ServiceExt, service_fn};

use crate::support::*;

fn app(layer: MockedLayer) -> Router {
    let shop = Router::new().route("/items/{item}", get(async || "item"));
    Router::new()
        .route("/ok", get(async || "ok"))
        .route("/users/{id}", get(async || "user"))
        .route("/files/{*rest}", get(async || "file"))
        .nest("/shops/{shop}", shop)
        .layer(layer)
}

async fn empty(_: http::Request<Body>) -> Result<Response<Body>, !> {
    Ok(Response::default())
}

#[tokio::test]
async fn the_template_is_the_resource_and_the_context_and_its_parameters_are_arguments() {
    let (sentinel, calls) = mocked(&[]);
    let app = app(HttpLayer::server(&sentinel));
    for (path, resource, arguments) in [
        ("/ok?page=2", "/ok", &[CLIENT][..]),
        ("/users/7", "/users/{id}", &["7", CLIENT]),
        ("/users/%37", "/users/{id}", &["7", CLIENT]),
        ("/shops/a/items/b", "/shops/{shop}/items/{item}", &["a", "b", CLIENT]),
        ("/files/a/b", "/files/{*rest}", &["a/b", CLIENT]),
        ("/wp-admin", UNMATCHED_ROUTE, &[CLIENT]),
        ("/users/7/nothing", UNMATCHED_ROUTE, &[CLIENT]),
    ] {
        send(&app, request(path)).await;
        let call = calls.take().unwrap();
        assert_eq!((&*call.resource, call.entrance.as_deref()), (resource, Some(resource)));
        assert_eq!(call.arguments, arguments, "{path}");
    }
}

#[tokio::test]
async fn a_grpc_content_type_does_not_take_a_request_off_its_route() {
    let (sentinel, calls) = mocked(&[]);
    let app = app(HttpLayer::server(&sentinel));
    for (path, resource) in [("/users/7", "/users/{id}"), ("/files/7", "/files/{*rest}")].repeat(2)
    {
        send(&app, request(path).header("content-type", "application/grpc")).await;
        let call = calls.take().unwrap();
        assert_eq!((&*call.resource, &*call.arguments[0]), (resource, "7"));
    }
}

#[tokio::test]
async fn an_exempt_route_is_neither_checked_nor_counted() {
    let (sentinel, calls) = mocked(&rules![Rule::system().max_rate(0)]);
    let app = app(HttpLayer::server(&sentinel).exempt("/users/{id}"));
    assert_eq!(text_of(send(&app, request("/users/7")).await).await, "user");
    assert!(calls.take().is_none());
    assert_eq!(send(&app, request("/ok")).await.status(), 503);
}

#[tokio::test]
async fn a_chain_rule_limits_one_routes_use_of_a_resource() {
    let (sentinel, _) = mocked(&rules![Rule::rate("db", 1).in_context("/report")]);
    let shared = sentinel.clone();
    let query = async move || {
        tokio::task::yield_now().await;
        shared.named("db").check().map_err(Refused)
    };
    let app = Router::new().route("/report", get(query.clone())).route("/cart", get(query));
    let app = app.layer(HttpLayer::server(&sentinel));
    for (path, status) in [("/report", 200), ("/report", 429), ("/cart", 200), ("/cart", 200)] {
        assert_eq!(send(&app, request(path)).await.status(), status, "{path}");
    }
    assert_eq!(Tally::of(&sentinel, "/report"), Tally { succeeded: 1, ..Tally::NONE });
    assert_eq!(Context::current(), Context::default());
}

#[tokio::test]
async fn a_service_with_no_router_lists_its_routes() {
    let (sentinel, calls) = mocked(&[]);
    let layer = HttpLayer::server(&sentinel).routes(["/users/{id}"]).exempt("/healthz");
    let service = layer.layer(service_fn(empty));
    let call_for = async |path| {
        service.clone().oneshot(request(path).body(Body::empty()).unwrap()).await.unwrap();
        calls.take()
    };
    let call = call_for("/users/a%20b").await.unwrap();
    assert_eq!((&*call.resource, &*call.arguments[0]), ("/users/{id}", "a b"));
    assert_eq!(call_for("/other").await.unwrap().resource, UNMATCHED_ROUTE);
    assert!(call_for("/healthz").await.is_none());
}

#[tokio::test]
async fn the_user_can_change_what_was_found() {
    let (sentinel, calls) = mocked(&[]);
    let app = app(HttpLayer::server(&sentinel).describe(|request, call| {
        call.set_resource(format!("{} {}", request.method, call.resource()));
        call.set_origin(request.client.unwrap().to_string());
        call.clear_arguments();
        call.push_argument(request.headers.get("x-tenant"));
    }));
    send(&app, request("/users/7").header("x-tenant", "acme")).await;
    let call = calls.take().unwrap();
    assert_eq!(call.resource, "GET /users/{id}");
    assert_eq!(call.origin.as_deref(), Some(CLIENT));
    assert_eq!(call.arguments, ["acme", CLIENT]);
}

#[tokio::test]
async fn a_client_calls_its_resource_in_the_senders_context() {
    let (sentinel, calls) = mocked(&rules![Rule::rate("billing", 1), Rule::system().max_rate(0)]);
    let client = HttpLayer::client(&sentinel, "billing").layer(service_fn(empty));
    let ask = || client.clone().oneshot(http::Request::new(Body::empty()));
    let response = Context::new("checkout").scope(ask()).await.unwrap();
    assert_eq!(response.status(), StatusCode::OK);
    let call = calls.take().unwrap();
    assert_eq!((&*call.resource, call.entrance.as_deref()), ("billing", Some("checkout")));
    assert!(call.arguments.is_empty());

    let refused = ask().await.unwrap();
    assert_eq!(refused.status(), StatusCode::TOO_MANY_REQUESTS);
    assert!(refused.extensions().get::<sentinel_std::Refusal>().is_some());
}

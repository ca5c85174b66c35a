// SPDX-License-Identifier: GPL-2.0-only
#include "commands/serve/http.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "util/base.h"
#include "util/hash_map.h"

#define MAX_CLIENTS 512
/* Descriptors that clients must leave for the probes. */
#define SPARE_DESCRIPTORS 384
#define MIN_CLIENTS 8
#define MAX_REQUEST_BYTES 16384
/* From connecting to the last byte of the answer; Prometheus gives up after as long. */
#define CLIENT_SECONDS 10

/*
 * evhttp has no limit on connections, and its timeouts start again with each byte. It also goes on
 * buffering input while it answers. So each connection is followed here, and carries one request.
 */
struct client {
	struct http *http;
	struct bufferevent *stream;
	struct evhttp_connection *connection;
	struct event *deadline;
	struct evbuffer_cb_entry *meter;
	size_t received;
};

struct http {
	struct evhttp *server;
	struct evconnlistener *listener;
	const struct http_page *pages;
	void *context;
	struct hash_map printed; /* of struct evbuffer *, by path */
	struct hash_map clients; /* oldest first */
	struct client *newcomer; /* whose connection evhttp is still setting up */
	struct event *welcome;
	size_t max_clients;
	int64_t dropped;
};

static void forget(struct evhttp_connection *connection, void *argument)
{
	struct client *client = argument;

	if (connection)
		evhttp_connection_set_closecb(connection, NULL, NULL);
	evbuffer_remove_cb_entry(bufferevent_get_input(client->stream), client->meter);
	event_free(client->deadline);
	hash_map_remove(&client->http->clients, client);
}

static void drop(evutil_socket_t fd, short what, void *argument)
{
	struct client *client = argument;
	struct evhttp_connection *connection = client->connection;

	client->http->dropped++;
	forget(connection, client);
	evhttp_connection_free(connection);
}

static void meter_input(struct evbuffer *input, const struct evbuffer_cb_info *change,
			void *argument)
{
	struct client *client = argument;

	client->received += change->n_added;
	if (client->received > MAX_REQUEST_BYTES)
		event_active(client->deadline, EV_TIMEOUT, 0);
}

/* Before libevent 2.2, the only way to a new connection is as its stream's callback argument. */
static void welcome(evutil_socket_t fd, short what, void *argument)
{
	struct http *http = argument;
	struct client *client = http->newcomer;
	struct bufferevent *stream;
	void *connection;

	if (!client)
		return;
	http->newcomer = NULL;
	stream = client->stream;
	bufferevent_getcb(stream, NULL, NULL, NULL, &connection);
	client->connection = connection;
	if (connection)
		evhttp_connection_set_closecb(connection, forget, client);
	else
		forget(NULL, client);
	bufferevent_decref(stream);
	/* The oldest goes, so those who only hold a connection cannot lock a scraper out. */
	if (hash_map_size(&http->clients) > http->max_clients)
		drop(-1, 0, hash_map_next(&http->clients, NULL));
	evconnlistener_enable(http->listener);
}

static struct bufferevent *admit(struct event_base *loop, void *argument)
{
	struct bufferevent *stream =
		must_have(bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE));
	struct http *http = argument;
	struct client *client;

	welcome(-1, 0, http);
	client = hash_map_get(&http->clients, &stream, sizeof(void *), sizeof(*client), NULL);
	client->http = http;
	client->stream = stream;
	client->meter =
		must_have(evbuffer_add_cb(bufferevent_get_input(stream), meter_input, client));
	client->deadline = must_have(evtimer_new(loop, drop, client));
	evtimer_add(client->deadline, &(struct timeval){ CLIENT_SECONDS });
	bufferevent_incref(stream);
	http->newcomer = client;
	event_active(http->welcome, EV_TIMEOUT, 0);
	/* One for each turn of the loop: libevent would accept for as long as a flood lasts. */
	evconnlistener_disable(http->listener);
	return stream;
}

static void resume_accepting(evutil_socket_t fd, short what, void *listener)
{
	evconnlistener_enable(listener);
}

/* Out of descriptors or memory: the socket stays readable, and would spin the loop. */
static void accept_failed(struct evconnlistener *listener, void *argument)
{
	evconnlistener_disable(listener);
	event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting,
			listener, &(struct timeval){ 1 });
}

static void free_text(const void *text, size_t size, void *argument)
{
	free((void *)text);
}

static struct evbuffer *printed_page(struct http *http, const struct http_page *page)
{
	struct evbuffer **body =
		hash_map_get(&http->printed, page->path, strlen(page->path), sizeof(void *), NULL);
	char *text = NULL;
	size_t size;
	FILE *out;

	if (*body)
		return *body;
	out = must_have(open_memstream(&text, &size));
	page->print(http->context, out);
	fclose(out);
	*body = must_have(evbuffer_new());
	evbuffer_add_reference(*body, must_have(text), size, free_text, NULL);
	return *body;
}

static void answer(struct evhttp_request *request, void *argument)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	struct http *http = argument;
	const struct http_page *page = http->pages;

	while (page->path && !same_text(page->path, path))
		page++;
	if (!page->path) {
		evhttp_send_error(request, HTTP_NOTFOUND, NULL);
		return;
	}
	evhttp_add_header(headers, "Content-Type", page->content_type);
	evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
	evhttp_add_header(headers, "Connection", "close");
	/* evhttp would answer HTTP/1.0's keep-alive with a second, contrary header. */
	evhttp_remove_header(evhttp_request_get_input_headers(request), "Connection");
	/* By reference, so that slow readers share one copy. */
	if (evhttp_request_get_command(request) == EVHTTP_REQ_GET)
		evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request),
					      printed_page(http, page));
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static size_t room_for_clients(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (files.rlim_cur >= SPARE_DESCRIPTORS + MAX_CLIENTS)
		return MAX_CLIENTS;
	return files.rlim_cur > SPARE_DESCRIPTORS + MIN_CLIENTS ? files.rlim_cur - SPARE_DESCRIPTORS
								: MIN_CLIENTS;
}

struct http *http_open(struct event_base *loop, int fd, const struct http_page *pages,
		       void *context)
{
	struct http *http = xalloc(sizeof(*http));

	*http = (struct http){
		.server = must_have(evhttp_new(loop)),
		.listener = must_have(evconnlistener_new(
			loop, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd)),
		.pages = pages,
		.context = context,
		.welcome = must_have(event_new(loop, -1, 0, welcome, http)),
		.max_clients = room_for_clients(),
	};
	evhttp_set_allowed_methods(http->server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http->server, MAX_REQUEST_BYTES / 2);
	evhttp_set_max_body_size(http->server, 0);
	evhttp_set_bevcb(http->server, admit, http);
	evhttp_set_gencb(http->server, answer, http);
	must_have(evhttp_bind_listener(http->server, http->listener));
	evconnlistener_set_error_cb(http->listener, accept_failed);
	return http;
}

static void free_body(void *body)
{
	evbuffer_free(*(struct evbuffer **)body);
}

void http_expire_pages(struct http *http)
{
	hash_map_clear(&http->printed, free_body);
}

int64_t http_clients_dropped(const struct http *http)
{
	return http->dropped;
}

void http_close(struct http *http)
{
	welcome(-1, 0, http);
	hash_map_for_each(struct client, client, &http->clients)
		drop(-1, 0, client);
	evhttp_free(http->server);
	event_free(http->welcome);
	http_expire_pages(http);
	free(http);
}

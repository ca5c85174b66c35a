// SPDX-License-Identifier: GPL-2.0-only
#include "host/containers.h"

#include <json-c/json.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/tree.h"
#include "record/types/process.h"

/* Podman lists all of its containers in one file, at about 1 KiB each. */
#define MAX_FILE_BYTES (4 << 20)
#define MAX_NAME_BYTES 400

struct name_search {
	const char *root, *id;
	char *name;
};

/*
 * NULL once the name is found. A user owns some of these files, so even on the live host only
 * regular ones are opened.
 */
static FILE *open_regular(const struct name_search *search, const char *path)
{
	const char *root = tree_is_live(search->root) ? "/" : search->root;
	FILE *file = search->name ? NULL : tree_open(root, "%s", path);
	struct stat status;

	if (!file || (!fstat(fileno(file), &status) && status.st_size <= MAX_FILE_BYTES))
		return file;
	fclose(file);
	return NULL;
}

static struct json_object *read_json(const struct name_search *search, struct text512 path)
{
	FILE *file = open_regular(search, path.text);
	struct json_object *object;

	if (!file)
		return NULL;
	object = json_object_from_fd(fileno(file));
	fclose(file);
	return object;
}

static const char *text_of(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static const char *member(struct json_object *object, const char *name)
{
	return text_of(json_object_object_get(object, name));
}

/* CRI-O and cri-dockerd name a container k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT. */
static void found(struct name_search *search, const char *name)
{
	char container[64], pod[254], space[64];

	if (search->name || !name || !*name || strlen(name) > MAX_NAME_BYTES)
		return;
	if (sscanf(name, "k8s_%63[^_]_%253[^_]_%63[^_]_", container, pod, space) == 3)
		search->name = xasprintf("%s/%s/%s", space, pod, container);
	else
		search->name = xstrdup(name);
}

/* The kubelet links each container's log as POD_NAMESPACE_CONTAINER-ID.log. */
static void look_at_log(void *context, const char *file)
{
	struct name_search *search = context;
	const char *id = strrchr(file, '-');

	if (id && !strcmp(id, format_text("-%s.log", search->id).text)) {
		struct text512 stem = format_text("%.*s", (int)(id - file), file);
		char container[64], pod[254], space[64];

		if (sscanf(stem.text, "%253[^_]_%63[^_]_%63[^_]", pod, space, container) == 3)
			found(search, format_text("%s/%s/%s", space, pod, container).text);
	}
}

/* The bundle is there before the container starts, which the kubelet's link is not. */
static void look_in_containerd(struct name_search *search, const char *state, const char *space)
{
	struct json_object *config =
		read_json(search, format_text("%s/io.containerd.runtime.v2.task/%s/%s/config.json",
					      state, space, search->id));
	struct json_object *notes = json_object_object_get(config, "annotations");
	const char *owner = member(notes, "io.kubernetes.cri.sandbox-namespace");
	const char *pod = member(notes, "io.kubernetes.cri.sandbox-name");
	const char *container = member(notes, "io.kubernetes.cri.container-name");

	if (owner && pod)
		found(search,
		      format_text("%s/%s/%s", owner, pod, container ? container : "POD").text);
	found(search, member(notes, "nerdctl/name"));
	json_object_put(config);
}

static void look_in_docker(struct name_search *search, const char *data)
{
	struct json_object *config =
		read_json(search, format_text("%s/containers/%s/config.v2.json", data, search->id));
	const char *name = member(config, "Name");

	found(search, name ? name + (*name == '/') : NULL);
	json_object_put(config);
}

static void look_in_list(struct name_search *search, struct text512 path)
{
	struct json_object *list = read_json(search, path);
	size_t count =
		json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;

	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);
		struct json_object *names = json_object_object_get(entry, "names");

		if (same_text(member(entry, "id"), search->id) &&
		    json_object_is_type(names, json_type_array))
			found(search, text_of(json_object_array_get_idx(names, 0)));
	}
	json_object_put(list);
}

/* Podman and CRI-O share this layout. Containers started with --rm are in the second list. */
static void look_in_storage(struct name_search *search, const char *storage)
{
	static const char *const drivers[] = { "overlay", "vfs", "btrfs", "zfs" };

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		look_in_list(search,
			     format_text("%s/%s-containers/containers.json", storage, drivers[i]));
		look_in_list(search, format_text("%s/%s-containers/volatile-containers.json",
						 storage, drivers[i]));
	}
}

static void look_where_configured(struct name_search *search)
{
	struct json_object *docker = read_json(search, format_text("/etc/docker/daemon.json"));
	char *setting =
		line_after(open_regular(search, "/etc/containers/storage.conf"), "graphroot");
	struct text512 storage;

	if (member(docker, "data-root"))
		look_in_docker(search, member(docker, "data-root"));
	if (setting && sscanf(setting, " = %*[\"']%400[^\"']", storage.text) == 1)
		look_in_storage(search, storage.text);
	json_object_put(docker);
	free(setting);
}

static void look_in_home(struct name_search *search, const char *cgroup)
{
	FILE *users = open_regular(search, "/etc/passwd");
	const struct passwd *user;

	while (users && (user = fgetpwent(users))) {
		if (strstr(cgroup, format_text("/user.slice/user-%u.slice/", user->pw_uid).text) !=
		    cgroup)
			continue;
		look_in_storage(
			search,
			format_text("%s/.local/share/containers/storage", user->pw_dir).text);
		look_in_docker(search, format_text("%s/.local/share/docker", user->pw_dir).text);
	}
	if (users)
		fclose(users);
}

char *container_name(const char *root, const char *id, const char *cgroup)
{
	struct name_search search = { root, id };

	/* LXC and systemd-nspawn put the name itself in the cgroup's path. */
	if (strlen(id) != CONTAINER_ID_DIGITS)
		return NULL;
	look_in_containerd(&search, "/run/containerd", "k8s.io");
	look_in_containerd(&search, "/run/k3s/containerd", "k8s.io");
	look_in_containerd(&search, "/run/containerd", "default");
	look_in_docker(&search, "/var/lib/docker");
	look_in_docker(&search, "/var/snap/docker/common/var-lib-docker");
	look_in_storage(&search, "/var/lib/containers/storage");
	look_in_storage(&search, "/run/containers/storage");
	if (!search.name)
		tree_list(root, "/var/log/containers", look_at_log, &search);
	look_where_configured(&search);
	if (cgroup)
		look_in_home(&search, cgroup);
	return search.name;
}

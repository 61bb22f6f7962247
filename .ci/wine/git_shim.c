/* A git.exe for Wine. conda-forge has no Windows git, so this hands the call to git_relay.py. */
#include <winsock2.h>
#include <wchar.h>
#include <stdlib.h>

static SOCKET relay;

static void send_text(const wchar_t *text) {
    static char bytes[1 << 17];
    send(relay, bytes, WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, 0, 0), 0);
}

static DWORD WINAPI forward_input(void *unused) {
    static char bytes[1 << 16];
    DWORD size;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &size, 0) && size)
        send(relay, bytes, size, 0);
    return shutdown(relay, SD_SEND);
}

static int receive(void *into, int size) {
    for (int done = 0, got; done < size; done += got)
        if ((got = recv(relay, (char *)into + done, size - done, 0)) <= 0) return 0;
    return 1;
}

int wmain(int count, wchar_t **arguments, wchar_t **variables) {
    static wchar_t text[4096];
    static char bytes[1 << 16];
    WSADATA unused;
    struct sockaddr_in address = {AF_INET, htons(atoi(getenv("RELAY")))};
    int header[2]; /* the stream, or 0 at the end; and the size, or then the status */
    DWORD written;

    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    WSAStartup(MAKEWORD(2, 2), &unused);
    relay = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(relay, (struct sockaddr *)&address, sizeof address)) return 128;
    send_text(_wgetcwd(text, 4096));
    send_text(_itow(count - 1, text, 10));
    for (int index = 1; index < count; index++) send_text(arguments[index]);
    while (*variables) send_text(*variables++);
    send_text(L"");
    CreateThread(0, 0, forward_input, 0, 0, 0);
    while (receive(header, sizeof header)) {
        if (!header[0]) return header[1];
        receive(bytes, header[1]);
        WriteFile(GetStdHandle(header[0] == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE), bytes, header[1], &written, 0);
    }
    return 128;
}

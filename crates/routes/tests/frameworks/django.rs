use crate::{at, check};

fn project(settings: &str, urls: &str) -> String {
    format!(
        "\n--- shop/__init__.py\n--- shop/settings.py\nROOT_URLCONF = 'shop.urls'\n{settings}\n--- shop/urls.py\nfrom django.urls import include, path, re_path\n{urls}"
    )
}

#[test]
fn decorators_and_mixins_guard_views() {
    let urls = r#"
from django.contrib import admin
from django.contrib.auth.decorators import login_required, permission_required, user_passes_test
from django.contrib.auth.mixins import LoginRequiredMixin, PermissionRequiredMixin, UserPassesTestMixin
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST
from django.views.generic import View, TemplateView
def plain(request): ...
@require_POST
@permission_required("shop.pay")
def pay(request): ...
@user_passes_test(lambda user: user.is_anonymous)
def guests(request): ...
class First(PermissionRequiredMixin, TemplateView):
    permission_required = "shop.view"
class Last(TemplateView, LoginRequiredMixin): ...
class Staff(UserPassesTestMixin, TemplateView):
    def test_func(self): return self.request.user.is_staff
@method_decorator(login_required, name="post")
class Mixed(View):
    def get(self, request): ...
    def post(self, request): ...
class Dispatched(TemplateView):
    @method_decorator(login_required)
    def dispatch(self, *args, **kwargs): return super().dispatch(*args, **kwargs)
inner = [path("<int:id>/", login_required(plain)), re_path(r"^y/(?P<year>[0-9]{4})/$", plain)]
urlpatterns = [path("admin/", admin.site.urls), path("a/", include(inner))]
urlpatterns += [path(view.__name__.lower(), view.as_view()) for view in (First, Last, Staff, Mixed, Dispatched)]
urlpatterns += [path("pay", pay), path("guests", guests)]
"#;
    let routes = check(
        &project("", urls),
        "ANY /a/{id}/ login; ANY /a/y/{year}/ open; POST /pay login[shop.pay]; ANY /guests open; GET /first login[shop.view]; GET /last open
        GET /staff login; GET /mixed open; POST /mixed login; GET /dispatched login",
    );
    assert_eq!(crate::note_codes(&routes), ["library_routes"]);
}

#[test]
fn middleware_guards_all_that_it_does_not_exempt() {
    let urls = "
from django.contrib.auth.decorators import login_not_required
from rest_framework.decorators import api_view
def page(request): ...
@api_view()
def api(request): ...
urlpatterns = [path('page', page), path('free', login_not_required(page)), path('api', api)]
--- shop/wall.py
from django.shortcuts import redirect
class Wall:
    def __init__(self, get_response): self.get_response = get_response
    def __call__(self, request):
        if request.path not in ['/free'] and not request.user.is_authenticated: return redirect('/free')
        return self.get_response(request)
";
    check(
        &project("MIDDLEWARE = ['django.contrib.auth.middleware.LoginRequiredMiddleware']", urls),
        "ANY /page login; ANY /free open; GET /api open",
    );
    check(&project("MIDDLEWARE = ['shop.wall.Wall']", urls), "ANY /page login; ANY /free open; GET /api login");
}

#[test]
fn rest_framework_makes_routes_of_actions_and_asks_permissions_by_method() {
    let settings = "REST_FRAMEWORK = {'DEFAULT_PERMISSION_CLASSES': ['rest_framework.permissions.IsAuthenticated']}";
    let urls = r#"
from rest_framework import generics, mixins, permissions, routers, viewsets
from rest_framework.decorators import action, api_view, permission_classes
from rest_framework_simplejwt.views import TokenObtainPairView
class ReadOnly(permissions.BasePermission):
    def has_permission(self, request, view): return request.method in permissions.SAFE_METHODS
class Owner(permissions.BasePermission):
    def has_object_permission(self, request, view, it): return it.owner == request.user
class Books(mixins.ListModelMixin, mixins.UpdateModelMixin, viewsets.GenericViewSet):
    lookup_field = "isbn"
    permission_classes = [permissions.IsAdminUser | ReadOnly]
    @action(detail=True, methods=["post"], url_path="like-it", permission_classes=[Owner])
    def like(self, request): ...
    @like.mapping.delete
    def unlike(self, request): ...
class Users(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    def get_permissions(self):
        return [permissions.AllowAny()] if self.action == "create" else super().get_permissions()
class Tags(generics.ListCreateAPIView):
    permission_classes = (permissions.IsAuthenticatedOrReadOnly,)
@api_view(["GET"])
@permission_classes([])
def ping(request): ...
router = routers.SimpleRouter()
router.register("books", Books)
router.register("users", Users)
urlpatterns = router.urls + [path("tags", Tags.as_view()), path("ping", ping), path("token", TokenObtainPairView.as_view()),
    path("me", Users.as_view({"get": "retrieve"}))]
"#;
    let routes = check(
        &project(settings, urls),
        "GET /books/ open; PUT /books/{isbn}/ login; PATCH /books/{isbn}/ login; POST /books/{isbn}/like-it/ open; DELETE /books/{isbn}/like-it/ open
        GET /users/ login; POST /users/ open; GET /users/{pk}/ login; GET /tags open; POST /tags login; GET /ping open; POST /token open; GET /me login",
    );
    assert_eq!(at(&routes, "PUT", "/books/{isbn}/").handler.as_ref().unwrap().name, "Books.update");
    assert_eq!(at(&routes, "PUT", "/books/{isbn}/").guards[0].name, "IsAdminUser | ReadOnly");
}

#[test]
fn a_view_may_choose_its_own_permissions() {
    let urls = r#"
from rest_framework.generics import ListCreateAPIView
from rest_framework.permissions import AllowAny, IsAuthenticated
class Table(ListCreateAPIView):
    permission_classes, by_method = [IsAuthenticated], {"POST": [AllowAny]}
    def get_permissions(self):
        try: return [it() for it in self.by_method[self.request.method]]
        except KeyError: return [it() for it in self.permission_classes]
class Property(ListCreateAPIView):
    @property
    def permission_classes(self): return [AllowAny if self.request.method == "POST" else IsAuthenticated]
class Skipped(ListCreateAPIView):
    permission_classes = [IsAuthenticated]
    def check_permissions(self, request):
        if request.method != "POST": super().check_permissions(request)
urlpatterns = [path("a", Table.as_view()), path("b", Property.as_view()), path("c", Skipped.as_view())]
"#;
    check(&project("", urls), "GET /a login; POST /a open; GET /b login; POST /b open; GET /c login; POST /c open");
}

#[test]
fn a_librarys_view_need_not_have_the_default_permissions() {
    let settings = "REST_FRAMEWORK = {'DEFAULT_PERMISSION_CLASSES': ['rest_framework.permissions.IsAuthenticated']}";
    let urls = "
from dj_rest_auth.views import LoginView, PasswordChangeView
from knox.views import TicketView
urlpatterns = [path('in', LoginView.as_view()), path('change', PasswordChangeView.as_view()), path('other', TicketView.as_view())]";
    check(&project(settings, urls), "POST /in open; POST /change login; ANY /other unknown");
}

#[test]
fn permissions_that_a_view_reassigns_are_not_the_default() {
    check(
        r#"
--- settings.py
ROOT_URLCONF = "urls"
REST_FRAMEWORK = {"DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"]}
--- urls.py
from django.urls import path
from rest_framework.permissions import AllowAny
from rest_framework.views import APIView
class Early(APIView):
    def initial(self, request):
        self.permission_classes = [AllowAny]
        super().initial(request)
    def get(self, request): ...
class ByMethod(APIView):
    def get_permissions(self):
        if self.request.method == "GET": self.permission_classes = [AllowAny]
        return super().get_permissions()
    def get(self, request): ...
    def put(self, request): ...
urlpatterns = [path("early", Early.as_view()), path("by", ByMethod.as_view())]
"#,
        "GET /early unknown; GET /by open; PUT /by login",
    );
}
